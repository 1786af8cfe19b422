cmake_minimum_required(VERSION 3.20)
project(icub_recognition)

if("$ENV{ROS_DISTRO}" MATCHES "^(dashing|eloquent|foxy|galactic|humble|iron|melodic|noetic)$")
  message(FATAL_ERROR "icub_recognition needs ROS 2 Jazzy or later, not $ENV{ROS_DISTRO}.")
endif()

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(message_packages action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package IN LISTS message_packages)
  find_package(${package} REQUIRED)
endforeach()

include(cmake/ros_wheels.cmake)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

install(DIRECTORY config examples launch DESTINATION share/${PROJECT_NAME})

# Programs start on the Python that has torch: the one from scripts/make_venv, if that was run.
if(NOT PROGRAM_PYTHON)
  file(GLOB PROGRAM_PYTHON CONFIGURE_DEPENDS .venv-ros/bin/python)
endif()
if(NOT PROGRAM_PYTHON)
  set(PROGRAM_PYTHON "${Python3_EXECUTABLE}")
endif()
function(install_program name MODULE ARGUMENTS destination)
  configure_file(resource/program.in programs/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/programs/${name}" DESTINATION ${destination})
endfunction()
install_program(icub-recognition cli "" bin)
foreach(node tracker acquisition recognition console speech)
  install_program(${node} nodes "'${node}'" lib/${PROJECT_NAME})
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# rosidl owns the package's Python target, and its empty __init__.py must give way to ours.
# From ament_cmake 2.8.7, ament_package() installs that file, so this must come after it.
if(NOT AMENT_CMAKE_SYMLINK_INSTALL)
  install(CODE "file(REMOVE
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/__init__.py\")")
endif()
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
  PATTERN "__pycache__" EXCLUDE
  # What an editable pip install left in the checkout
  REGEX "/(msg|srv|action)(/_[^/]*)?$|\\.so$" EXCLUDE)
