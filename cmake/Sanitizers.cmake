# What links amgscale_sanitizers is built as AMGSCALE_SANITIZE asks. The tests' MPI wrappers do not link it,
# since they are also loaded into programs that have no sanitizer.
add_library(amgscale_sanitizers INTERFACE)
set(sanitizer_flags "")
if(AMGSCALE_SANITIZE)
  set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(amgscale_sanitizers INTERFACE ${sanitizer_flags})
  target_link_options(amgscale_sanitizers INTERFACE ${sanitizer_flags})
endif()
