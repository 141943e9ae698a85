find_package(benchmark REQUIRED)

add_executable(layover_kernels EXCLUDE_FROM_ALL kernels.cc)
target_link_libraries(layover_kernels PRIVATE layover_digest benchmark::benchmark)
