/* BSPlib over MPI, for C and C++. Names that end in an underscore are private. */
#ifndef RANKLOOM_BSP_H
#define RANKLOOM_BSP_H

/* Programs count on these, which the headers of other BSPlibs bring. */
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define BSP_ENDS_(format_at) __attribute__((noreturn, format(printf, format_at, format_at + 1)))
#else
#define BSP_ENDS_(format_at)
#endif

typedef int bsp_pid_t;
typedef int bsp_nprocs_t;
typedef int bsp_size_t;

void bsp_init(void (*spmd_part)(void), int argc, char **argv);
void bsp_begin(int maxprocs);
void bsp_end(void);
void bsp_abort(const char *format, ...) BSP_ENDS_(1);
int bsp_nprocs(void);
int bsp_pid(void);
double bsp_time(void);
void bsp_sync(void);

void bsp_push_reg(const void *ident, int size);
void bsp_pop_reg(const void *ident);
void bsp_put(int pid, const void *src, void *dst, int offset, int nbytes);
void bsp_hpput(int pid, const void *src, void *dst, int offset, int nbytes);
void bsp_get(int pid, const void *src, int offset, void *dst, int nbytes);
void bsp_hpget(int pid, const void *src, int offset, void *dst, int nbytes);

void bsp_set_tagsize(int *tag_nbytes);
void bsp_send(int pid, const void *tag, const void *payload, int payload_nbytes);
void bsp_qsize(int *nmessages, int *accum_nbytes);
void bsp_get_tag(int *status, void *tag);
void bsp_move(void *payload, int reception_nbytes);
int bsp_hpmove(void **tag_ptr, void **payload_ptr);

/* A call by name also passes its place, for the message on a misuse, and the width of each number that it points to:
 * programs written for other implementations give a size_t where the standard has an int. */
void bsp_begin_(long maxprocs, const char *file, int line);
void bsp_end_(const char *file, int line);
void bsp_abort_(const char *file, int line, const char *format, ...) BSP_ENDS_(3);
void bsp_sync_(const char *file, int line);
void bsp_push_reg_(const void *ident, long size, const char *file, int line);
void bsp_pop_reg_(const void *ident, const char *file, int line);
void bsp_put_(long pid, const void *src, const void *dst, long offset, long nbytes, const char *file, int line);
void bsp_hpput_(long pid, const void *src, const void *dst, long offset, long nbytes, const char *file, int line);
void bsp_get_(long pid, const void *src, long offset, void *dst, long nbytes, const char *file, int line);
void bsp_hpget_(long pid, const void *src, long offset, void *dst, long nbytes, const char *file, int line);
void bsp_set_tagsize_(void *tag_nbytes, size_t width, const char *file, int line);
void bsp_send_(long pid, const void *tag, const void *payload, long payload_nbytes, const char *file, int line);
void bsp_qsize_(void *nmessages, void *accum_nbytes, size_t width, size_t accum_width, const char *file, int line);
void bsp_get_tag_(void *status, void *tag, size_t width, const char *file, int line);
void bsp_move_(void *payload, long reception_nbytes, const char *file, int line);
int bsp_hpmove_(void *tag_ptr, void *payload_ptr, const char *file, int line);

#define bsp_begin(...) bsp_begin_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_end() bsp_end_(__FILE__, __LINE__)
#define bsp_abort(...) bsp_abort_(__FILE__, __LINE__, __VA_ARGS__)
#define bsp_sync() bsp_sync_(__FILE__, __LINE__)
#define bsp_push_reg(...) bsp_push_reg_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_pop_reg(...) bsp_pop_reg_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_put(...) bsp_put_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_hpput(...) bsp_hpput_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_get(...) bsp_get_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_hpget(...) bsp_hpget_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_set_tagsize(size) bsp_set_tagsize_(size, sizeof *(size), __FILE__, __LINE__)
#define bsp_send(...) bsp_send_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_qsize(count, bytes) bsp_qsize_(count, bytes, sizeof *(count), sizeof *(bytes), __FILE__, __LINE__)
#define bsp_get_tag(status, ...) bsp_get_tag_(status, __VA_ARGS__, sizeof *(status), __FILE__, __LINE__)
#define bsp_move(...) bsp_move_(__VA_ARGS__, __FILE__, __LINE__)
#define bsp_hpmove(...) bsp_hpmove_(__VA_ARGS__, __FILE__, __LINE__)

#ifdef __cplusplus
}
#endif
#endif
