// GCC's AddressSanitizer ends a program if a preloaded library comes before it, lest that one hide its
// malloc. Shunt defines nothing that it intercepts. ASAN_OPTIONS, and a program's own defaults, still count
// for more.
extern "C" [[gnu::visibility("default"), gnu::no_sanitize("address")]] const char*
__asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "verify_asan_link_order=0";
}
