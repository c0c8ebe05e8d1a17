package onnx

import "bytes"

// headSize is enough of a file to tell what it is.
const headSize = 512

// impostors are the files that most often stand where a model should.
var impostors = []struct {
	at        int
	signature string
	cause     string
}{
	{0, "version https://git-lfs", "a Git LFS pointer; fetch the model with git lfs pull"},
	{0, "PK\x03\x04", "a zip archive or a PyTorch checkpoint; unpack it, or export the model to ONNX"},
	{0, "\x1f\x8b", "compressed with gzip; unpack it"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"},
	{0, "\xfd7zXZ", "compressed with xz; unpack it"},
	{0, "BZh", "compressed with bzip2; unpack it"},
	{257, "ustar", "a tar archive; unpack it"},
	{0, "\x89HDF", "HDF5, as Keras saves it; export the model to ONNX"},
	{0, "GGUF", "a GGUF model; want ONNX"},
	{4, "TFL3", "a TensorFlow Lite model; convert it to ONNX"},
	{4, "ORTM", "in ONNX Runtime's own format; want the ONNX file that it was made from"},
	{6, "\x00\x00{", "safetensors, which has weights and no graph; export the model to ONNX"},
	{0, "\x80\x02", "a Python pickle or a PyTorch checkpoint; export the model to ONNX"},
	{0, "\x80\x04", "a Python pickle; export the model to ONNX"},
	{0, "\x80\x05", "a Python pickle; export the model to ONNX"},
	{0, "\x93NUMPY", "a NumPy array, not a model"},
	{0, "\x89PNG", "a PNG image, not a model"},
	{0, "\xff\xd8\xff", "a JPEG image, not a model"},
	{0, "ir_version", "ONNX as text; save it in the binary form"},
	{0, "\x00\x00\x00\x00", "blank at its start, as an unfinished download is"},
}

// checkHead refuses a file whose first bytes show it to be something else.
func checkHead(head []byte) error {
	if len(head) == 0 {
		return refusal("the file is empty")
	}
	if head[0] == modelIRVersion<<3 { // as nearly every model starts
		return nil
	}
	for _, i := range impostors {
		if bytes.HasPrefix(head[min(i.at, len(head)):], []byte(i.signature)) {
			return refusal("the file is %s", i.cause)
		}
	}
	switch text := bytes.TrimLeft(head, "\ufeff \t\r\n"); {
	case bytes.HasPrefix(text, []byte("<")):
		return refusal("the file is an HTML or XML page; download the raw model, not the page about it")
	case bytes.HasPrefix(text, []byte("{")):
		return refusal("the file is JSON; want binary ONNX")
	}
	return nil
}
