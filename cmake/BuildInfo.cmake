# Writes build_info.h, the build's part of each record's provenance.
# Included, it writes the compilers and adds a step that runs this file as a script at each build, for the commit.
if(CMAKE_SCRIPT_MODE_FILE)
  set(commit "unknown")
  if(EXISTS "${source}/.git")
    execute_process(COMMAND git describe --always --abbrev=40 --dirty --exclude=* WORKING_DIRECTORY "${source}"
                    RESULT_VARIABLE failed OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(NOT failed)
      set(commit "${described}")
    endif()
  endif()
  file(CONFIGURE OUTPUT "${output}" CONTENT "#define AMGSCALE_COMMIT \"${commit}\"\n")
  return()
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(build_info "#include \"commit.h\"\n")

function(add_build_fact name value)
  string(STRIP "${value}" value)
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" value "${value}")
  string(REPLACE ";" " " value "${value}")
  set(build_info "${build_info}#define AMGSCALE_${name} \"${value}\"\n" PARENT_SCOPE)
endfunction()

add_build_fact(BUILD_TYPE "${CMAKE_BUILD_TYPE}")
add_build_fact(C_COMPILER "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION} (${CMAKE_C_COMPILER})")
add_build_fact(C_FLAGS "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${sanitizer_flags}")
if(TARGET amgscale_cuda)
  add_build_fact(CUDA_COMPILER "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION} (${CMAKE_CUDA_COMPILER})")
  add_build_fact(CUDA_FLAGS "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}}")
  add_build_fact(CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
else()
  foreach(name CUDA_COMPILER CUDA_FLAGS CUDA_ARCHITECTURES)
    add_build_fact(${name} "")
  endforeach()
endif()
file(CONFIGURE OUTPUT ${generated}/build_info.h CONTENT "@build_info@" @ONLY)

add_custom_target(amgscale_commit
  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Doutput=${generated}/commit.h -P ${CMAKE_CURRENT_LIST_FILE}
  BYPRODUCTS ${generated}/commit.h VERBATIM)
add_dependencies(amgscale_library amgscale_commit)
