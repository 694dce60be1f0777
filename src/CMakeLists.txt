file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  support/*.cpp il/*.cpp ir/*.cpp lower/*.cpp codegen/*.cpp devices/*.cpp runtime/*.cpp
  capture/*.cpp)

add_library(ilium SHARED ${core_sources})
target_include_directories(ilium PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(ilium SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ilium
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE ${ILIUM_LLVM_LIBRARIES} ${CMAKE_DL_LIBS} ZLIB::ZLIB)

# LLVM stays hidden, so that another copy in the process (Mesa, PoCL, Numba) cannot clash with it.
target_link_options(ilium PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/ilium.map
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed ${ILIUM_NO_UNDEFINED}
  LINKER:-Bsymbolic-functions LINKER:--build-id)

# LLVM has empty functions, which share an address with the next one. lld would index the empty
# one's unwind table alone, and an exception that passed through the other would end the process.
target_link_options(ilium PRIVATE -fuse-ld=bfd)

# See codegen/llvm/failure.cpp.
target_link_options(ilium PRIVATE LINKER:--wrap=_ZN4llvm4UserdlEPv)

# Queued work and pooled threads may still be running when a client calls dlclose.
target_link_options(ilium PRIVATE LINKER:-z,nodelete)

add_subdirectory(cal)
add_subdirectory(cli)

ilium_batch_sources(ilium)
ilium_guide_fuzzers(ilium)
