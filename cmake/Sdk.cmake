# The installed tree, which is also the SDK that old CAL builds are pointed at. It can be moved.
#
#   bin/ilium
#   bin/ilium-server   for the clients in lib/x86 and lib/windows, which src/remote installs
#   include/CAL/*.h    also as include/*.h and include/cal/*.h
#   lib/*.so           also as lib64/*.so and lib/x86_64/*.so, and under the older amdcal names
#   lib/ilium/         the libraries that ours need and that a system may lack

set(sdk_programs ilium_cli)
if(ILIUM_BUILD_SERVER)
  list(APPEND sdk_programs ilium_server)
endif()
set(sdk_targets ilium aticalrt aticalcl ${sdk_programs})
add_custom_target(sdk DEPENDS ${sdk_targets})
if(ILIUM_BUILD_SERVER)
  add_dependencies(sdk clients)
endif()

# Bundled libraries have a folder of their own, because `ilium exec` puts lib/ on other programs'
# search path.
set_target_properties(${sdk_targets} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/ilium")
set_target_properties(${sdk_programs} PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/ilium")

install(TARGETS ${sdk_targets} RUNTIME_DEPENDENCY_SET sdk_dependencies
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(RUNTIME_DEPENDENCY_SET sdk_dependencies
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so"
  DIRECTORIES ${ILIUM_BUNDLE_FROM}
  LIBRARY DESTINATION lib/ilium)

file(GLOB cal_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/CAL/*.h)
install(FILES ${cal_headers} DESTINATION include/CAL)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/ilium)

# The terms of what is linked in or bundled, as the toolchain or else Debian records them.
if(ILIUM_THIRD_PARTY_TERMS)
  install(DIRECTORY ${ILIUM_THIRD_PARTY_TERMS}/ DESTINATION share/doc/ilium/third-party)
else()
  set(from_debian llvm-19-dev libfmt-dev libzstd-dev libpng-dev libxxhash-dev libcli11-dev
                  nlohmann-json3-dev libunistring-dev)
endif()
if(ILIUM_CLIENTS MATCHES win)
  list(APPEND from_debian mingw-w64-common)
endif()
foreach(package ${from_debian})
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright terms)
    install(FILES ${terms} DESTINATION share/doc/ilium/third-party RENAME ${package}.txt)
  endif()
endforeach()

# A wheel cannot hold links.
if(SKBUILD)
  return()
endif()

function(ilium_install_link link original)
  install(CODE
    "file(CREATE_LINK ${original} \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${link}\" SYMBOLIC)")
endfunction()

foreach(header ${cal_headers})
  cmake_path(GET header FILENAME name)
  ilium_install_link(include/${name} CAL/${name})
endforeach()
ilium_install_link(include/cal CAL)
ilium_install_link(lib64 lib)
ilium_install_link(lib/x86_64 .)
ilium_install_link(lib/libamdcalrt.so libaticalrt.so)
ilium_install_link(lib/libamdcalcl.so libaticalcl.so)
