# Defines Ilium::CAL, which is the CAL headers and both libraries, and Ilium::ilium, the program.
get_filename_component(Ilium_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
if(TARGET Ilium::CAL)
  return()
endif()

add_library(Ilium::CAL INTERFACE IMPORTED)
set_target_properties(Ilium::CAL PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${Ilium_PREFIX}/include"
  INTERFACE_LINK_LIBRARIES "${Ilium_PREFIX}/lib/libaticalrt.so;${Ilium_PREFIX}/lib/libaticalcl.so")

add_executable(Ilium::ilium IMPORTED)
set_target_properties(Ilium::ilium PROPERTIES IMPORTED_LOCATION "${Ilium_PREFIX}/bin/ilium")
