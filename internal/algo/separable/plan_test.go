package separable

import "testing"

// Each tile transposes all that it spans, so tiles that are short beside the window would take quadratic time.
func TestTilesAreLongBesideADilatedWindow(t *testing.T) {
	const outputs, dilation = 40000, 8192
	f := NewFilter(Max, outputs, 2, dilation)
	defer f.release()
	var p plan
	p.addPass(pass{Filter: f, axis: 2, inputs: outputs + dilation})
	if tile := p.tileOf(extents{1, 16, outputs, 1, 1}, 4); tile[2] < dilation {
		t.Errorf("a tile has %d outputs, want at least %d", tile[2], dilation)
	}
}
