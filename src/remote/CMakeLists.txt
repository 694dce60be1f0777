# The server, and a client for each other platform whose compiler is present.
ilium_add_headers(remote remote)

# It holds the C interface itself, since the extensions' procedures are not exported.
file(GLOB sources CONFIGURE_DEPENDS server/*.cpp)
add_executable(ilium_server ${sources})
ilium_batch_sources(ilium_server)
target_sources(ilium_server PRIVATE $<TARGET_OBJECTS:aticalrt> $<TARGET_OBJECTS:aticalcl>)
target_link_libraries(ilium_server PRIVATE ilium ilium_cal_headers ilium_remote_headers)
set_target_properties(ilium_server PROPERTIES OUTPUT_NAME ilium-server)
if(ILIUM_SANITIZE)
  target_compile_options(ilium_server PRIVATE -fno-sanitize=enum) # Programs pass any number.
endif()

# The tests also run a client for this very platform, which needs no cross compiler.
if(ILIUM_BUILD_TESTS AND NOT WIN32)
  set(ILIUM_CLIENT_OUTPUT ${PROJECT_BINARY_DIR}/lib/loopback)
  add_subdirectory(client)
endif()

add_custom_target(clients)
set(ILIUM_CLIENTS "" CACHE INTERNAL "The clients that are built")
if(ILIUM_SANITIZE OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  return()
endif()
include(ExternalProject)

# ilium_add_client(NAME SYSTEM COMPILER...) builds client/ as a project of its own.
function(ilium_add_client name system)
  string(TOUPPER ILIUM_${name}_CXX compiler)
  find_program(${compiler} NAMES ${ARGN} DOC "The C++ compiler for the ${name} client, or OFF")
  if(NOT ${compiler})
    return()
  endif()
  set(tree ${PROJECT_BINARY_DIR}/clients/${name})
  ExternalProject_Add(client_${name} PREFIX ${tree} BINARY_DIR ${tree}/build INSTALL_DIR ${tree}/sdk
    SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/client BUILD_ALWAYS ON
    LOG_CONFIGURE ON LOG_BUILD ON LOG_INSTALL ON LOG_OUTPUT_ON_FAILURE ON
    CMAKE_ARGS -DCMAKE_SYSTEM_NAME=${system} -DCMAKE_CXX_COMPILER=${${compiler}}
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=<INSTALL_DIR>
      -DCMAKE_CXX_FLAGS= -DCMAKE_SHARED_LINKER_FLAGS= -DILIUM_DLL_FOLDER=${dll_folder}
      --no-warn-unused-cli)
  add_dependencies(clients client_${name})
  install(DIRECTORY ${tree}/sdk/ DESTINATION . USE_SOURCE_PERMISSIONS)
  set(ILIUM_CLIENTS ${ILIUM_CLIENTS} ${name} CACHE INTERNAL "The clients that are built")
endfunction()

if(WIN32)
  set(dll_folder bin)
else()
  set(dll_folder lib/windows)
  ilium_add_client(i386 Linux i686-linux-gnu-g++)
  ilium_add_client(win64 Windows x86_64-w64-mingw32-g++-posix x86_64-w64-mingw32-g++)
endif()
ilium_add_client(win32 Windows i686-w64-mingw32-g++-posix i686-w64-mingw32-g++)
