# What links amgscale_sanitizers is built as AMGSCALE_SANITIZE asks. The tests' MPI wrappers do not link it,
# since they are also loaded into programs that have no sanitizer.
add_library(amgscale_sanitizers INTERFACE)
set(sanitizer_flags "")
if(AMGSCALE_SANITIZE)
  # The check of virtual calls would tie C programs to the C++ runtime.
  set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(amgscale_sanitizers INTERFACE ${sanitizer_flags})
  # The preset has -O1, which compiles faster. The tests spend their time in these files.
  file(GLOB hot_sources src/backend/cpu/*.c src/backend/emulated/lanes.c)
  set_property(SOURCE ${hot_sources} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
  if(NOT AMGSCALE_SANITIZE_TUNED)
    set_property(SOURCE src/backend/cpu/product.c src/backend/cpu/slices.c APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
  endif()
  # Programs hold the runtimes and lend them to libraries, as Clang has it. GCC's shared UBSan ignores log_path.
  set(runtimes ${sanitizer_flags})
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    list(APPEND runtimes -static-libasan -static-libubsan "LINKER:--export-dynamic-symbol=__*san*")
  endif()
  target_link_options(amgscale_sanitizers INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${runtimes}>")
endif()
