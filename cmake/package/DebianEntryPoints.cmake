# All that the .deb puts outside /opt/ilium. CMake looks in /opt by itself.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
file(MAKE_DIRECTORY ${usr}/bin ${usr}/share/pkgconfig)
file(CREATE_LINK ../../opt/ilium/bin/ilium ${usr}/bin/ilium SYMBOLIC)
file(COPY_FILE ${CPACK_ILIUM_SYSTEM_PC} ${usr}/share/pkgconfig/ilium.pc)
