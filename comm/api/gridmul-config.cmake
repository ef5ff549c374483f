# Defines gridmul::gridmul, which brings MPI with it; gridmul::pgemm, the drop-in; and
# gridmul_FORTRAN_MODULE, a source file to add to a Fortran target.
get_filename_component(_gridmul_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(gridmul_FORTRAN_MODULE "${_gridmul_prefix}/include/gridmul.f90")

# Of several MPIs, prefer the one that the library was built with.
if(NOT MPI_EXECUTABLE_SUFFIX AND NOT MPI_C_COMPILER)
    set(MPI_EXECUTABLE_SUFFIX "@MPI_SUFFIX@")
endif()
include(CMakeFindDependencyMacro)
find_dependency(MPI)

if(NOT TARGET gridmul::gridmul)
    add_library(gridmul::gridmul SHARED IMPORTED)
    set_target_properties(gridmul::gridmul PROPERTIES
        IMPORTED_LOCATION "${_gridmul_prefix}/lib/libgridmul.so"
        INTERFACE_INCLUDE_DIRECTORIES "${_gridmul_prefix}/include")
    foreach(language C CXX Fortran)
        if(TARGET MPI::MPI_${language})
            set_property(TARGET gridmul::gridmul APPEND PROPERTY INTERFACE_LINK_LIBRARIES MPI::MPI_${language})
        endif()
    endforeach()
    add_library(gridmul::pgemm SHARED IMPORTED)
    set_target_properties(gridmul::pgemm PROPERTIES IMPORTED_LOCATION "${_gridmul_prefix}/lib/libgridmul-pgemm.so")
endif()
