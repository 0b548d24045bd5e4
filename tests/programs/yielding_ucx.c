/* Makes a rank that waits in UCX give up its core. MPICH's ranks spin instead, so with more ranks than cores
 * each message would take a time slice. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*progress)(void *);
    if (!progress) *(void **)&progress = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), __func__);
    const unsigned events = progress(worker);
    if (!events) sched_yield();
    return events;
}
