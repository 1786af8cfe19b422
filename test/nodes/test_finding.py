from dataclasses import replace

import cv2
import numpy as np
from std_msgs.msg import Header

from icub_recognition.nodes.common.messages import to_image, to_roi
from icub_recognition.simulation.props import OBJECT_NAMES
from icub_recognition.simulation.simulator import Head, laid_table
from icub_recognition.srv import RecognizeImage
from icub_recognition.views import Box


def test_an_object_is_taught_by_its_box_and_then_found_anywhere(start_robot):
    head, faces = Head(has_depth=True, tilt=-0.4), laid_table(("red book", "blue can"))
    moved = replace(head, pan=0.25)

    def can_in(seen_by):
        is_can = seen_by.see(faces).owners == 1 + OBJECT_NAMES.index("blue can")
        return Box(*cv2.boundingRect(np.uint8(is_can)))

    with start_robot(scene="anywhere") as robot:
        robot.frame_shown = head.frame(faces, 0)
        assert not robot.show(None)
        assert "not both" in robot.learn("can", track_id=5, roi=to_roi(can_in(head))).message
        assert "outside" in robot.learn("can", roi=to_roi(Box(700, 0, 9, 9))).message
        assert robot.learn("can", timeout=120, roi=to_roi(can_in(head))).success

        robot.frame_shown = frame = moved.frame(faces, 0)

        def is_found():
            return [
                (o.label, Box.from_roi(o.roi).iou(can_in(moved)) > 0.8, o.has_position)
                for o in robot.answers[-1].objects
            ] == [("can", True, True)]

        robot.wait_for(is_found, "the can")
        assert "none was chosen" in robot.learn("something else").message

        picture = to_image(frame.image, Header())
        searched = robot.call(RecognizeImage, "recognize_image", image=picture)
        ((found,), (mask,)) = searched.objects, searched.masks
        assert (found.label, found.roi.width) == ("can", mask.width)
        rois = [found.roi, to_roi(Box(0, 0, 100, 100))]
        named = robot.call(RecognizeImage, "recognize_image", image=picture, rois=rois)
        assert [one.label for one in named.objects] == ["can", ""]
        assert not robot.call(RecognizeImage, "recognize_image").success
