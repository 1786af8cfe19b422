#!/usr/bin/env python3
"""Finds an object by its label, prints where it is, and saves its picture.

    python3 save_the_mug.py [LABEL]

Needs a ROS distribution's cv_bridge and message_filters, and the nodes running.
"""

import sys

import cv2
import message_filters
import rclpy
from cv_bridge import CvBridge
from rclpy.task import Future
from sensor_msgs.msg import Image

from icub_recognition.msg import RecognizedObjects


def main() -> None:
    rclpy.init()
    label = (rclpy.utilities.remove_ros_args(sys.argv)[1:] or ["mug"])[0]
    node, found = rclpy.create_node("save_the_mug"), Future()

    def on_frame(image: Image, answers: RecognizedObjects) -> None:
        for one in answers.objects:
            if one.label.casefold() == label.casefold() and not found.done():
                found.set_result((image, one))

    # Every output of a frame has one stamp, even if the camera's are zero, so exact pairing works.
    topics = [
        message_filters.Subscriber(node, Image, "tracked/left/image"),
        message_filters.Subscriber(node, RecognizedObjects, "recognized_objects"),
    ]
    message_filters.TimeSynchronizer(topics, queue_size=10).registerCallback(on_frame)
    rclpy.spin_until_future_complete(node, found)

    image, mug = found.result()
    roi, at = mug.roi, mug.position
    if mug.has_position:
        print(f"{label} is at ({at.x:.3f}, {at.y:.3f}, {at.z:.3f}) m in {image.header.frame_id}")
    else:
        print(
            f"{label} is at pixel ({roi.x_offset + roi.width // 2}, {roi.y_offset + roi.height // 2})"
        )
    pixels = CvBridge().imgmsg_to_cv2(image, "bgr8")
    crop = pixels[roi.y_offset : roi.y_offset + roi.height, roi.x_offset : roi.x_offset + roi.width]
    cv2.imwrite("found.png", crop)


if __name__ == "__main__":
    main()
