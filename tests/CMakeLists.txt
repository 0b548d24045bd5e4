# Programs that the Python tests run.
foreach(wrapper counting_mpi faulty_mpi)
  add_library(${wrapper} MODULE programs/${wrapper}.c)
  target_compile_definitions(${wrapper} PRIVATE _GNU_SOURCE)
  target_link_libraries(${wrapper} PRIVATE MPI::MPI_C)
endforeach()

foreach(program solve_matrix fail_allocations device_checks stream_race many_rounds corrupt_exchanges planted_work)
  add_executable(${program} programs/${program}.c)
  target_link_libraries(${program} PRIVATE amgscale_library)
endforeach()
target_link_options(fail_allocations PRIVATE LINKER:--wrap=pool_take)
target_link_options(planted_work PRIVATE LINKER:--wrap=check_residual)
target_link_options(corrupt_exchanges PRIVATE LINKER:--wrap=transfer_wait)

add_executable(ask_mpi programs/ask_mpi.c)
target_link_libraries(ask_mpi PRIVATE amgscale_library)

if(TARGET amgscale_kokkos)
  add_library(kokkos_tool MODULE programs/kokkos_tool.c)
  add_executable(kokkos_owner programs/kokkos_owner.cpp)
  set_target_properties(kokkos_owner PROPERTIES CXX_STANDARD 17)
  target_link_libraries(kokkos_owner PRIVATE amgscale_library ${kokkos_library})
endif()
