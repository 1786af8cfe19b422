# The route of docs/robot.md, on the official image.
FROM ros:jazzy
SHELL ["/bin/bash", "-c"]
WORKDIR /ws
COPY . src/icub_recognition
RUN apt-get update && rosdep update && rosdep install --from-paths src --ignore-src -y \
    && rm -rf /var/lib/apt/lists/*
RUN source /opt/ros/jazzy/setup.bash \
    && src/icub_recognition/scripts/make_venv --no-cache-dir \
    && colcon build
ENTRYPOINT ["/bin/bash", "-c", "source /ws/install/setup.bash && exec \"$@\"", "-"]
CMD ["ros2", "launch", "icub_recognition", "teach.launch.py"]
