/* What a program marks for itself. C arrives through MPI_Pcontrol, and Python calls these functions. */
#include "rankloom.h"

static rl_stream *rl_marking_stream(unsigned class)
{
    rl_stream *stream = class & rl_classes ? rl_port_stream() : NULL;
    return stream && !stream->in_call ? stream : NULL;
}

void rankloom_record_step(int step)
{
    rl_stream *stream = rl_marking_stream(~0u);
    if (stream)
        rl_enter_step(stream, (uint32_t)step);
}

void rankloom_record_begin(const char *name)
{
    rl_stream *stream = rl_marking_stream(RL_CLASS_USER);
    if (stream)
        rl_begin_region(stream, name);
}

void rankloom_record_end(void)
{
    rl_stream *stream = rl_marking_stream(RL_CLASS_USER);
    if (stream)
        rl_end_region(stream);
}

void rankloom_record_mark(const char *name)
{
    rl_stream *stream = rl_marking_stream(RL_CLASS_USER);
    if (stream)
        rl_mark(stream, RL_MARK, rl_port_name(name));
}

void rankloom_record_counter(const char *name, double value, const char *unit)
{
    rl_stream *stream = rl_marking_stream(RL_CLASS_USER);
    if (stream)
        rl_count(stream, name, value, unit);
}

int MPI_Pcontrol(const int level, ...)
{
    va_list arguments;
    if (level == RL_BSP_PCONTROL) {
        va_start(arguments, level);
        rl_serve_bsp(va_arg(arguments, const rl_bsp_recorder **));
        va_end(arguments);
        return MPI_SUCCESS;
    }
    if (level != RANKLOOM_PCONTROL_)
        return PMPI_Pcontrol(level);
    va_start(arguments, level);
    int what = va_arg(arguments, int);
    const char *name = va_arg(arguments, const char *);
    double value = va_arg(arguments, double);
    const char *unit = va_arg(arguments, const char *);
    va_end(arguments);
    switch (what) {
    case RANKLOOM_STEP_: rankloom_record_step((int)value); break;
    case RANKLOOM_BEGIN_: rankloom_record_begin(name); break;
    case RANKLOOM_END_: rankloom_record_end(); break;
    case RANKLOOM_MARK_: rankloom_record_mark(name); break;
    case RANKLOOM_COUNTER_: rankloom_record_counter(name, value, unit); break;
    }
    return MPI_SUCCESS;
}
