package main

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	labels := parseLabels(file)
	switch {
	case len(labels) == 0:
		return nil, fmt.Errorf("%s: want text in UTF-8 or UTF-16, with a name on each line", path)
	case classes != 0 && classes != len(labels):
		return nil, fmt.Errorf("%s has %d names, but -classes is %d", path, len(labels), classes)
	}
	return labels, nil
}

// parseLabels returns the lines that are not blank; none if file is not text.
func parseLabels(file []byte) []string {
	text, _, err := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), string(file))
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil
	}
	var labels []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if name := strings.Join(strings.Fields(line), " "); name != "" {
			labels = append(labels, name)
		}
	}
	return labels
}
