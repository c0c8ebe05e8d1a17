package main

import (
	"fmt"
	"strings"

	"github.com/lanes/lanes/examples/internal/text"
)

// cocoLabels are the classes of the COCO data set (cocodataset.org), in the order that YOLO models use.
const cocoLabels = "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light," +
	"fire hydrant,stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow," +
	"elephant,bear,zebra,giraffe,backpack,umbrella,handbag,tie,suitcase,frisbee," +
	"skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,tennis racket,bottle," +
	"wine glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange," +
	"broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,potted plant,bed," +
	"dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,oven," +
	"toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush"

// chooseLabels returns a name for each class. An empty path and 0 classes mean that they were not given.
func chooseLabels(path string, classes int) ([]string, error) {
	if path == "" && classes == 0 {
		return strings.Split(cocoLabels, ","), nil
	}
	if path == "" {
		labels := make([]string, classes)
		for i := range labels {
			labels[i] = fmt.Sprint("class ", i)
		}
		return labels, nil
	}
	labels, err := text.Names(path)
	if err == nil && classes != 0 && classes != len(labels) {
		return nil, fmt.Errorf("%s has %d names, but -classes is %d", path, len(labels), classes)
	}
	return labels, err
}
