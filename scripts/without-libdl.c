// Before glibc 2.34 dlsym is in libdl, which OpenPLC v3 does not link. Rust's library asks it only
// for a hint at the least size of a thread's stack, and does without.

void *dlsym(void *library, const char *name) {
    (void)library, (void)name;
    return 0;
}
