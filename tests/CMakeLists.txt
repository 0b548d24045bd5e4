# Programs that the Python tests run.
add_library(counting_mpi MODULE programs/counting_mpi.c)
target_compile_definitions(counting_mpi PRIVATE _GNU_SOURCE)
target_link_libraries(counting_mpi PRIVATE MPI::MPI_C)

foreach(program solve_matrix fail_allocations device_checks)
  add_executable(${program} programs/${program}.c ${PROJECT_SOURCE_DIR}/src/cli/machine.c)
  target_link_libraries(${program} PRIVATE amgscale_library)
endforeach()
target_link_options(fail_allocations PRIVATE LINKER:--wrap=pool_take)
