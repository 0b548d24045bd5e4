# Sets `result` to whether a shared library is linked with another MPI than ours, as far as objdump can tell.
# Debian's hypre and parallel HDF5 are for Open MPI, and their headers compile with MPICH all the same.
function(links_another_mpi library result)
  set(${result} FALSE PARENT_SCOPE)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE theirs ERROR_QUIET)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${MPI_C_LIBRARIES} OUTPUT_VARIABLE ours ERROR_QUIET)
  # The number tells the binary interfaces apart: MPICH's derivatives share one, under either name.
  if(theirs MATCHES "NEEDED +libmpi(ch)?\\.so\\.([0-9]+)")
    set(their_interface ${CMAKE_MATCH_2})
    if(ours MATCHES "SONAME +libmpi(ch)?\\.so\\.([0-9]+)" AND NOT CMAKE_MATCH_2 EQUAL their_interface)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endif()
endfunction()

links_another_mpi("${HDF5_C_LIBRARIES}" mixed)
if(mixed)
  message(FATAL_ERROR "HDF5 (${HDF5_C_INCLUDE_DIRS}) was built for another MPI; set HDF5_ROOT to a serial one, "
                      "such as Debian's libhdf5-dev, and configure in an empty folder")
endif()
