# `pip install .` installs this component alone, so that amgscale lands beside amgstudy.
if(SKBUILD)
  install(TARGETS amgscale RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
endif()
