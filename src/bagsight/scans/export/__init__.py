"""Write a split manifest as COCO, YOLO or Pascal VOC."""
