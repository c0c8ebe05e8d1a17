// Package detect has the steps around an object detector's network.
//
// For inference, [YOLO.Decode], [SSD.Decode] and [DETR.Decode] take a model's raw
// output to detections, and [NMS] and [SoftNMS] serve any other head. [Masks] and
// [LabelMap] take a segmenter's output to the pixels of the photo. For training,
// [SSDEncoder.Encode] takes anchors and ground truth to what a loss needs. The
// steps inside them are exported too: box conversion, IoU, anchors, matchers,
// samplers, encoders and decoders.
//
// A box is four float32 values in corner form, (x0, y0, x1, y1), unless it is
// said to be in centre form, (cx, cy, w, h). Anchors are in centre form unless
// [Coder.CornerAnchors] is set. In shapes, B counts images, N anchors or boxes,
// M ground-truth boxes and C foreground classes.
//
// Destinations come first, views may have any strides, and nothing is allocated
// once warm. Bad input gives an error that wraps one of those of package kernels,
// and leaves every output as it was.
package detect
