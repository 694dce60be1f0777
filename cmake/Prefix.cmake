# Where the SDK may go. This comes before every other install rule, so that a refusal leaves nothing.

# In the system's search path, programs such as BOINC would take the libraries for an ATI card.
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE /opt/ilium)
endif()
install(CODE [[
  if(CMAKE_INSTALL_PREFIX MATCHES "^(/+usr(/+local)?)?/*$")
    message(FATAL_ERROR "Ilium needs a prefix of its own, such as /opt/ilium: in "
      "${CMAKE_INSTALL_PREFIX}/lib every program would take its libraries for an ATI card.")
  endif()
]])
