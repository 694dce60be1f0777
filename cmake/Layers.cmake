# ilium_add_headers(NAME FOLDER) makes the target ilium_NAME_headers. It reaches a folder of src through
# a link in an include folder of its own, so only a target that links with it can include those headers.
function(ilium_add_headers name folder)
  set(root ${PROJECT_BINARY_DIR}/src/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${folder} ${root}/${folder} SYMBOLIC)
  add_library(ilium_${name}_headers INTERFACE)
  target_include_directories(ilium_${name}_headers INTERFACE ${root})
endfunction()

# ilium_add_layer(NAME FOLDERS ... [USES ...] [PRIVATE_USES ...] [LIBRARIES ...] [PRIVATE_LIBRARIES ...])
# compiles the folders as the object library ilium_NAME. USES names the layers that it may include.
function(ilium_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "FOLDERS;USES;PRIVATE_USES;LIBRARIES;PRIVATE_LIBRARIES")
  list(GET layer_FOLDERS 0 first)
  string(REGEX MATCH "^[^/]+" top ${first})
  list(TRANSFORM layer_USES REPLACE ".+" "ilium_\\0_headers")
  list(TRANSFORM layer_PRIVATE_USES REPLACE ".+" "ilium_\\0_headers")
  ilium_add_headers(${name} ${top})
  target_link_libraries(ilium_${name}_headers INTERFACE ${layer_USES} ${layer_LIBRARIES})

  list(TRANSFORM layer_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${layer_FOLDERS})
  add_library(ilium_${name} OBJECT ${sources})
  target_link_libraries(ilium_${name}
    PRIVATE ilium_${name}_headers ${layer_PRIVATE_USES} ${layer_PRIVATE_LIBRARIES})
  ilium_batch_sources(ilium_${name})
  ilium_guide_fuzzers(ilium_${name})
  set_property(GLOBAL APPEND PROPERTY ILIUM_LAYERS ilium_${name})
endfunction()
