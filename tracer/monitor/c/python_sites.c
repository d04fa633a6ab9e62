/* A call from mpi4py has its site in the Python frame above. The interpreter is found at run time, so no header of
 * Python's is needed here. */
#include <dlfcn.h>

static struct {
    uintptr_t start, length; /* of mpi4py's code */
    rl_table sites;
    int (*is_running)(void), (*lock)(void), (*line_of)(void *), (*instruction_of)(void *);
    void (*unlock)(int), (*release)(void *), (*clear_error)(void);
    void *(*frame)(void), *(*code_of)(void *), *(*attribute)(void *, const char *), *(*error)(void);
    const char *(*text_of)(void *);
} rl_python;

static int rl_find_in_python(void *function, const char *name)
{
    return (*(void **)function = dlsym(NULL, name)) != NULL;
}

/* `caller` is whoever called MPI_Init. */
static void rl_look_for_python(uintptr_t caller)
{
    rl_module module = rl_module_of(caller);
    if (!module.path || !strstr(module.path, "mpi4py"))
        return;
    int found = rl_find_in_python(&rl_python.is_running, "Py_IsInitialized") &&
                rl_find_in_python(&rl_python.lock, "PyGILState_Ensure") &&
                rl_find_in_python(&rl_python.unlock, "PyGILState_Release") &&
                rl_find_in_python(&rl_python.frame, "PyEval_GetFrame") &&
                rl_find_in_python(&rl_python.code_of, "PyFrame_GetCode") &&
                rl_find_in_python(&rl_python.line_of, "PyFrame_GetLineNumber") &&
                rl_find_in_python(&rl_python.attribute, "PyObject_GetAttrString") &&
                rl_find_in_python(&rl_python.text_of, "PyUnicode_AsUTF8") &&
                rl_find_in_python(&rl_python.release, "Py_DecRef") &&
                rl_find_in_python(&rl_python.error, "PyErr_Occurred") &&
                rl_find_in_python(&rl_python.clear_error, "PyErr_Clear");
    /* Finding the line takes longer the further down it is. From Python 3.11 the instruction serves as the key. */
    if (!rl_find_in_python(&rl_python.instruction_of, "PyFrame_GetLasti"))
        rl_python.instruction_of = rl_python.line_of;
    if (found)
        rl_python.start = module.start, rl_python.length = module.end - module.start;
}

RL_COLD void rl_note_python_site(uint32_t site, void *frame, void *code)
{
    void *function = rl_python.attribute(code, "co_name"), *file = rl_python.attribute(code, "co_filename");
    const char *name = function ? rl_python.text_of(function) : NULL, *path = file ? rl_python.text_of(file) : NULL;
    if (name && path)
        rl_note("line\t%u\t%d\t%s\t%s", site, rl_python.line_of(frame), name, path);
    rl_python.clear_error();
    rl_python.release(function), rl_python.release(file);
}

/* The interpreter's lock guards the table. A code object in it is never released, so that its address stays its own. */
static __attribute__((noinline)) uintptr_t rl_python_site(void)
{
    uint32_t site = 0;
    if (!rl_python.is_running())
        return 0;
    int held = rl_python.lock();
    void *frame = rl_python.error() ? NULL : rl_python.frame();
    if (frame) {
        void *code = rl_python.code_of(frame);
        uintptr_t key = (uintptr_t)code + (uintptr_t)rl_python.instruction_of(frame) * (uintptr_t)UINT64_C(0x1000000000001);
        if ((site = (uint32_t)(uintptr_t)rl_find(&rl_python.sites, key))) {
            rl_python.release(code);
        } else {
            pthread_mutex_lock(&rl_names_lock);
            site = rl_new_site(&rl_python.sites, key);
            pthread_mutex_unlock(&rl_names_lock);
            site ? rl_note_python_site(site, frame, code) : rl_python.release(code);
        }
    }
    rl_python.unlock(held);
    return site;
}
