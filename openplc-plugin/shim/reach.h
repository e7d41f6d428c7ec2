// How the glue reaches the library. Each way defines two things:
//
//     RUNGMQ_PREPARE()              runs as each instance is initialised, before the first scan
//     RUNGMQ_CALL(signature, pins)  calls a block, and gives a bit for each pin that was written
//
// STruC++ pastes this into a namespace of one file, where nothing can be included.

#if defined(__linux__) && defined(RUNGMQ_MATIEC)

// OpenPLC v3 links the library into the runtime, whose process is one run of the program.
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif
uint32_t rungmq_openplc_start(void);
void rungmq_openplc_stop(uint32_t run);
uint32_t rungmq_openplc_call(uint32_t signature, rungmq_pin *pins);

// Weak, so that all the files that include this share one.
__attribute__((weak)) uint8_t rungmq_glue_started;
__attribute__((weak)) uint32_t rungmq_glue_run;
#ifdef __cplusplus
}
#endif

static inline void rungmq_stop(void) { rungmq_openplc_stop(rungmq_glue_run); }

static inline void rungmq_start_once(void) {
    if (rungmq_glue_started)
        return;
    rungmq_glue_started = 1;
    rungmq_glue_run = rungmq_openplc_start();
    atexit(rungmq_stop);
}

#define RUNGMQ_PREPARE() rungmq_start_once()
#define RUNGMQ_CALL(signature, pins) rungmq_openplc_call(signature, pins)

#elif defined(__linux__)

// OpenPLC v4 links no library of ours, and loads the program anew for each run. These are <dlfcn.h>
// under names that cannot clash with it.
extern "C" void *rungmq_dlopen(const char *file, int mode) __asm__("dlopen");
extern "C" void *rungmq_dlsym(void *library, const char *name) __asm__("dlsym");
extern "C" int rungmq_dlclose(void *library) __asm__("dlclose");
enum { RUNGMQ_RTLD_NOW = 0x2, RUNGMQ_RTLD_NOLOAD = 0x4, RUNGMQ_RTLD_NODELETE = 0x1000 };

static uint32_t rungmq_missing(uint32_t, rungmq_pin *pins) {
    return rungmq_refuse(pins, RUNGMQ_LIBRARY_MISSING);
}

static uint32_t rungmq_mismatched(uint32_t, rungmq_pin *pins) {
    return rungmq_refuse(pins, RUNGMQ_LIBRARY_MISMATCH);
}

static uint32_t (*rungmq_call)(uint32_t, rungmq_pin *) = rungmq_missing;
static void (*rungmq_stop)(uint32_t);
static uint32_t rungmq_run;

__attribute__((constructor)) static void rungmq_load() {
    const char *file = getenv("RUNGMQ_LIBRARY");
    bool is_chosen = file && *file;
    if (!is_chosen)
        file = "/usr/local/lib/librungmq_openplc.so";
    void *library = rungmq_dlopen(file, RUNGMQ_RTLD_NOW);
    if (!library && !is_chosen)
        library = rungmq_dlopen(file = "librungmq_openplc.so", RUNGMQ_RTLD_NOW);
    if (!library)
        return;

    void *start = rungmq_dlsym(library, "rungmq_openplc_start");
    void *stop = rungmq_dlsym(library, "rungmq_openplc_stop");
    void *call = rungmq_dlsym(library, "rungmq_openplc_call");
    if (!start || !stop || !call) {
        rungmq_dlclose(library);
        rungmq_call = rungmq_mismatched;
        return;
    }
    // It stays for good: a name lookup cannot be cancelled, and may outlive the run.
    rungmq_dlopen(file, RUNGMQ_RTLD_NOW | RUNGMQ_RTLD_NOLOAD | RUNGMQ_RTLD_NODELETE);
    rungmq_run = reinterpret_cast<uint32_t (*)()>(start)();
    rungmq_stop = reinterpret_cast<decltype(rungmq_stop)>(stop);
    rungmq_call = reinterpret_cast<decltype(rungmq_call)>(call);
}

__attribute__((destructor)) static void rungmq_unload() {
    if (rungmq_stop)
        rungmq_stop(rungmq_run);
}

#define RUNGMQ_PREPARE() (void)0
#define RUNGMQ_CALL(signature, pins) rungmq_call(signature, pins)

#elif defined(__ELF__)

// On a board the firmware defines this, as RungMQPlc.h of the Arduino library does. It is weak, so
// that a project without it still builds, for instance for the Editor's simulator.
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((weak)) uint32_t
    rungmq_board_call(uint32_t signature, void *pins);

#define RUNGMQ_PREPARE() (void)0
#define RUNGMQ_CALL(signature, pins)                                                               \
    (rungmq_board_call ? rungmq_board_call(signature, pins)                                        \
                       : rungmq_refuse(pins, RUNGMQ_LIBRARY_MISSING))

#else

#define RUNGMQ_PREPARE() (void)0
#define RUNGMQ_CALL(signature, pins)                                                               \
    ((void)(signature), rungmq_refuse(pins, RUNGMQ_LIBRARY_MISSING))

#endif

// The broker and the bridge need Linux. Elsewhere the glue says so itself, so that a board's
// firmware has nothing of them.
#ifdef __linux__
#define RUNGMQ_CALL_SERVICE RUNGMQ_CALL
#else
#define RUNGMQ_CALL_SERVICE(signature, pins) rungmq_refuse(pins, RUNGMQ_NEEDS_LINUX)
#endif
#if defined(__linux__) || defined(__AVR__)
#define RUNGMQ_EXPLAIN_SERVICE RUNGMQ_EXPLAIN
#else
#define RUNGMQ_EXPLAIN_SERVICE(n)                                                                  \
    RUNGMQ_EXPLAIN_ERROR(n, RUNGMQ_NEEDS_LINUX, RUNGMQ_NEEDS_LINUX_TEXT)
#endif
