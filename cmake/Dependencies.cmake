find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

llvm_map_components_to_libnames(ILIUM_LLVM_LIBRARIES
  nativecodegen NVPTXCodeGen NVPTXDesc NVPTXInfo ExecutionEngine RuntimeDyld Passes)
