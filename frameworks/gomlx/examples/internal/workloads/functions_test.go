package workloads_test

import (
	"fmt"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors/images"
	"github.com/gomlx/gomlx/ml/layers"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/layers/attention"
	"github.com/gomlx/gomlx/ml/layers/attention/pos"
	"github.com/gomlx/gomlx/ml/layers/lstm"
	"github.com/gomlx/gomlx/ml/layers/norm"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/nn"
	"github.com/gomlx/gomlx/ml/train/loss"
)

func products() []function {
	einsum := func(name, equation string, a, b dims) function {
		return binary("product/"+name, a, b, func(a, b node) node { return graph.Einsum(equation, a, b) })
	}
	return []function{
		binary("product/matrices", dims{7, 19}, dims{19, 33}, graph.MatMul),
		binary("product/vectors", dims{19}, dims{19}, graph.DotProduct),
		binary("product/matrix and vector", dims{7, 19}, dims{19}, graph.DotProduct),
		binary("product/batched", dims{2, 3, 5, 7}, dims{2, 3, 7, 4}, graph.MatMul),
		binary("product/shared right side", dims{2, 3, 5, 7}, dims{7, 4}, graph.MatMul),
		einsum("left transposed", "ki,kj->ij", dims{19, 7}, dims{19, 5}),
		einsum("right transposed", "ik,jk->ij", dims{7, 19}, dims{5, 19}),
		einsum("all transposed", "ki,jk->ji", dims{19, 7}, dims{5, 19}),
		einsum("outer", "i,j->ij", dims{7}, dims{5}),
		einsum("rows", "bk,bk->b", dims{7, 5}, dims{7, 5}),
		einsum("heads", "bqhd,bkhd->bhqk", dims{2, 5, 3, 4}, dims{2, 6, 3, 4}),
		einsum("two crossed axes", "aij,jbi->ab", dims{5, 3, 4}, dims{4, 6, 3}).withoutGradient(),
		einsum("two axes", "aij,ibj->ab", dims{5, 3, 4}, dims{3, 6, 4}),
		einsum("batch last", "ikb,kjb->ijb", dims{5, 3, 2}, dims{3, 4, 2}),
		layer("product/dense", dims{2, 5, 9}, func(s *model.Scope, x node) node { return layers.NewDense(s, x, 3, 4).Done() }),
	}
}

func convolutions() []function {
	type builder = *graph.ConvolutionBuilder
	var all []function
	for rank, sides := range []dims{1: {11}, 2: {7, 8}, 3: {5, 6, 5}} {
		if rank == 0 {
			continue
		}
		each := func(n int) dims { return slices.Repeat(dims{n}, rank) }
		for _, c := range []struct {
			name            string
			window, in, out int // in is the kernel's share of the 4 channels
			configure       func(builder) builder
		}{
			{"valid", 3, 4, 5, builder.NoPadding},
			{"same", 3, 4, 5, builder.PadSame},
			{"even", 2, 4, 5, builder.PadSame},
			{"pointwise", 1, 4, 5, builder.NoPadding},
			{"strided", 3, 4, 5, func(c builder) builder { return c.Strides(2).PadSame() }},
			{"stride over the window", 2, 4, 5, func(c builder) builder { return c.Strides(3) }},
			{"dilated", 3, 4, 5, func(c builder) builder { return c.Dilations(2).PadSame() }},
			{"input dilated", 3, 4, 5, func(c builder) builder { return c.InputDilationPerAxis(each(2)...) }},
			{"lopsided padding", 3, 4, 5, func(c builder) builder { return c.PaddingPerDim([][2]int{{0, 2}, {2, 1}, {1, 0}}[:rank]) }},
			{"channel groups", 3, 2, 6, func(c builder) builder { return c.ChannelGroupCount(2).PadSame() }},
			{"depthwise", 3, 1, 4, func(c builder) builder { return c.ChannelGroupCount(4).PadSame() }},
			{"depthwise doubled", 3, 1, 8, func(c builder) builder { return c.ChannelGroupCount(4).Strides(2) }},
			{"batch groups", 3, 4, 6, func(c builder) builder { return c.BatchGroupCount(2) }},
		} {
			add := func(layout string, axis images.ChannelsAxisConfig, x, kernel dims) {
				all = append(all, binary(fmt.Sprintf("conv/%dd/%s/%s", rank, layout, c.name), x, kernel, func(x, kernel node) node {
					return c.configure(graph.Convolve(x, kernel).ChannelsAxis(axis)).Done()
				}))
			}
			add("last", images.ChannelsLast, slices.Concat(dims{2}, sides, dims{4}), append(each(c.window), c.in, c.out))
			add("first", images.ChannelsFirst, slices.Concat(dims{2, 4}, sides), slices.Concat(dims{c.out, c.in}, each(c.window)))
		}
	}
	return append(all,
		binary("conv/transposed", dims{2, 4, 5, 3}, dims{3, 3, 3, 3}, func(x, kernel node) node {
			return graph.ConvTranspose(x, kernel).Strides(2).Done()
		}),
		binary("conv/wide", dims{2, 12, 12, 32}, dims{3, 3, 32, 48}, func(x, kernel node) node {
			return graph.Convolve(x, kernel).PadSame().Done()
		}))
}

func pools() []function {
	type builder = *graph.PoolBuilder
	var all []function
	for kind, pool := range map[string]func(node) builder{
		"max": graph.MaxPool, "min": graph.MinPool, "mean": graph.MeanPool, "sum": graph.SumPool,
	} {
		for _, c := range []struct {
			name      string
			x         dims
			configure func(builder) builder
		}{
			{"tiles", dims{2, 7, 8, 3}, func(p builder) builder { return p.Window(2) }},
			{"overlapping", dims{2, 7, 8, 3}, func(p builder) builder { return p.Window(3).Strides(2) }},
			{"gaps", dims{2, 7, 8, 3}, func(p builder) builder { return p.Window(2).Strides(3) }},
			{"same", dims{2, 7, 8, 3}, func(p builder) builder { return p.Window(3).Strides(1).PadSame() }},
			{"lopsided padding", dims{2, 7, 8, 3}, func(p builder) builder {
				return p.WindowPerAxis(3, 2).StridePerAxis(2, 1).PaddingPerDim([][2]int{{2, 0}, {0, 1}})
			}},
			{"channels first", dims{2, 3, 7, 8}, func(p builder) builder {
				return p.ChannelsAxis(images.ChannelsFirst).Window(3).Strides(2).PadSame()
			}},
			{"1d", dims{2, 9, 3}, func(p builder) builder { return p.Window(3).Strides(2) }},
			{"3d", dims{2, 4, 5, 4, 3}, func(p builder) builder { return p.Window(2).Strides(1) }},
		} {
			all = append(all, unary("pool/"+kind+"/"+c.name, c.x, func(x node) node { return c.configure(pool(x)).Done() }))
		}
	}
	return append(all, unary("pool/max/ties", dims{2, 8, 8, 3}, func(x node) node {
		return graph.MaxPool(graph.MinScalar(x, 0)).Window(3).Strides(2).Done()
	}))
}

func indexing() []function {
	rows := func(x node) node { return graph.Const(x.Graph(), [][]int32{{4}, {0}, {4}, {2}}) }
	points := func(x node) node { return graph.Const(x.Graph(), [][]int64{{4, 1}, {0, 3}, {4, 1}}) }
	start := func(x node) []node { return []node{graph.Const(x.Graph(), int32(2)), graph.Const(x.Graph(), int32(1))} }
	scatter := func(name string, f func(x, indices, updates node, sorted, unique bool) node) function {
		return binary("index/scatter "+name, dims{5, 3}, dims{4, 3}, func(x, u node) node { return f(x, rows(x), u, false, false) })
	}
	x := dims{5, 4, 3}
	return []function{
		unary("index/gather", x, func(x node) node { return graph.Gather(x, rows(x)) }),
		unary("index/gather points", x, func(x node) node { return graph.Gather(x, points(x)) }),
		unary("index/gather on an axis", dims{2, 5, 3}, func(x node) node { return graph.GatherAxis(x, rows(x), 1) }),
		unary("index/gather windows", dims{7, 6, 2}, func(x node) node {
			return graph.GatherSlices(x, dims{0, 1}, points(x), dims{2, 3}, false)
		}),
		scatter("sum", graph.ScatterSum), scatter("max", graph.ScatterMax), scatter("min", graph.ScatterMin),
		unary("index/scatter points", dims{3, 2}, func(u node) node {
			return graph.Scatter(points(u), u, shapes.Make(u.DType(), 5, 4, 2), false, false)
		}),
		unary("index/slice", x, func(x node) node { return graph.Slice(x, graph.AxisRange(1, 4), graph.AxisElem(2)) }),
		unary("index/strided slice", x, func(x node) node {
			return graph.Slice(x, graph.AxisRange().Stride(2), graph.AxisRangeToEnd(1).Stride(2))
		}),
		binary("index/dynamic update", dims{6, 5}, dims{3, 2}, func(x, u node) node {
			return graph.DynamicUpdateSlice(x, u, start(x))
		}).withoutGradient(),
		unary("index/pad", x, func(x node) node {
			return graph.Pad(x, graph.ScalarOne(x.Graph(), x.DType()), compute.PadAxis{Start: 1}, compute.PadAxis{End: 2})
		}),
		binary("index/pad between", x, dims{1}, func(x, fill node) node {
			return graph.Pad(x, graph.Reshape(fill), compute.PadAxis{Interior: 1}, compute.PadAxis{Start: 1, End: 2, Interior: 2})
		}),
		unary("index/negative pad", x, func(x node) node {
			return graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), compute.PadAxis{Start: -1, End: 1}, compute.PadAxis{End: -2})
		}),
		binary("index/concatenate", x, dims{5, 2, 3}, func(a, b node) node { return graph.Concatenate([]node{a, b, a}, 1) }),
		binary("index/stack", x, x, func(a, b node) node { return graph.Stack([]node{a, b}, 3) }),
		unary("index/reverse", x, func(x node) node { return graph.Reverse(x, 0, 2) }),
		unary("index/transpose", x, func(x node) node { return graph.TransposeAllAxes(x, 2, 0, 1) }),
		unary("index/broadcast", dims{5, 1, 3}, func(x node) node { return graph.BroadcastToDims(x, 5, 4, 3) }),
		unary("index/bilinear", x, func(x node) node { return graph.Interpolate(x, 8, 7, 3).Bilinear().Done() }),
	}
}

func reductions() []function {
	x := dims{3, 5, 18}
	all := []function{
		unary("reduce/product", dims{3, 5}, func(x node) node { return graph.ReduceMultiply(x, 1) }).withoutGradient(),
		unary("reduce/argmax", x, func(x node) node { return graph.ArgMax(x, 1) }).withoutGradient(),
		unary("reduce/masked mean", x, func(x node) node { return graph.MaskedReduceMean(x, graph.IsPositive(x), 2) }),
		unary("reduce/running sum", x, func(x node) node { return graph.CumSum(x, 1) }),
		unary("reduce/running max", x, func(x node) node { return graph.CumMax(x, 2) }),
		unary("softmax/last", x, func(x node) node { return graph.Softmax(x, -1) }),
		unary("softmax/middle", x, func(x node) node { return graph.Softmax(x, 1) }),
		unary("softmax/two axes", x, func(x node) node { return graph.Softmax(x, 0, 2) }),
		unary("softmax/log", x, func(x node) node { return graph.LogSoftmax(x, -1) }),
		binary("softmax/masked", x, x, func(x, m node) node { return graph.MaskedSoftmax(graph.Add(x, m), graph.IsPositive(m), 1) }),
		unary("softmax/cross-entropy", dims{3, 5}, func(x node) node {
			return loss.SparseCategoricalCrossEntropyLogits([]node{graph.Const(x.Graph(), [][]int32{{4}, {0}, {2}})}, []node{x})
		}),
	}
	for name, reduce := range map[string]func(node, ...int) node{
		"sum": graph.ReduceSum, "mean": graph.ReduceMean, "max": graph.ReduceMax, "min": graph.ReduceMin,
		"variance": graph.ReduceVariance, "length": graph.L2Norm,
	} {
		for _, axes := range []dims{{0}, {2}, {0, 2}, {0, 1, 2}} {
			all = append(all, unary(fmt.Sprintf("reduce/%s/%v", name, axes), x, func(x node) node { return reduce(x, axes...) }))
		}
	}
	return all
}

func elementwise() []function {
	x := dims{5, 22}
	var all []function
	for _, f := range activation.TypeValues() {
		all = append(all,
			unary("activation/"+f.String(), x, func(x node) node { return activation.Apply(f, graph.MulScalar(x, 3)) }),
			layer("activation/dense and "+f.String(), x, func(s *model.Scope, x node) node {
				return layers.NewDense(s, x, 18).WithActivation(f).Done()
			}))
	}
	positive := func(x node) node { return graph.AddScalar(graph.Abs(x), 0.5) }
	for name, f := range map[string]func(node) node{
		"exp": graph.Exp, "expm1": graph.Expm1, "log": graph.Log, "log1p": graph.Log1p, "sqrt": graph.Sqrt,
		"rsqrt": graph.Rsqrt, "sin": graph.Sin, "cos": graph.Cos, "erf": graph.Erf, "neg": graph.Neg,
	} {
		all = append(all, unary("unary/"+name, x, func(x node) node { return f(positive(x)) }))
	}
	for name, f := range map[string]func(a, b node) node{
		"add": graph.Add, "sub": graph.Sub, "mul": graph.Mul, "div": graph.Div, "pow": graph.Pow, "max": graph.Max, "min": graph.Min,
	} {
		all = append(all, binary("binary/"+name, dims{3, 1, 5}, dims{1, 4, 5}, func(a, b node) node { return f(positive(a), positive(b)) }))
	}
	return append(all,
		unary("unary/clip", x, func(x node) node { return graph.ClipScalar(x, -0.5, 1) }),
		binary("binary/where", x, x, func(a, b node) node { return graph.Where(graph.IsPositive(a), b, a) }),
		layer("unary/dropout", x, func(s *model.Scope, x node) node { return layers.DropoutStatic(s, x, 0.3) }))
}

func normalizations() []function {
	x := dims{3, 5, 18}
	return []function{
		layer("norm/layer", x, func(s *model.Scope, x node) node { return norm.LayerNorm(s, x, -1).Done() }),
		layer("norm/layer over two axes", x, func(s *model.Scope, x node) node { return norm.LayerNorm(s, x, 1, 2).Done() }),
		layer("norm/layer in the middle", x, func(s *model.Scope, x node) node { return norm.LayerNorm(s, x, 1).Done() }),
		layer("norm/layer without weights", x, func(s *model.Scope, x node) node {
			return norm.LayerNorm(s, x, -1).LearnedGain(false).LearnedOffset(false).Done()
		}),
		{name: "norm/layer with random weights", inputs: []dims{x, {18}, {18}}, apply: func(_ *model.Scope, x []node) node {
			return nn.LayerNorm(x[0], dims{2}, 1e-5, graph.ExpandLeftToRank(x[1], 3), graph.ExpandLeftToRank(x[2], 3), nil)
		}},
		layer("norm/rms", x, func(s *model.Scope, x node) node { return norm.RMSNorm(s, x).Done() }),
		layer("norm/batch", x, func(s *model.Scope, x node) node { return norm.BatchNorm(s, x, -1).UseBackendInference(false).Done() }),
		layer("norm/batch, channels first", x, func(s *model.Scope, x node) node {
			return norm.BatchNorm(s, x, 1).UseBackendInference(false).Done()
		}),
	}
}

func sequences() []function {
	type builder = *attention.MultiHeadAttentionBuilder
	x := dims{2, 5, 12}
	present := func(x node) node {
		return graph.Const(x.Graph(), [][]bool{{true, true, true, false, false}, {true, false, true, true, true}})
	}
	all := []function{
		{name: "attention/across", inputs: []dims{x, {2, 7, 6}}, apply: func(s *model.Scope, x []node) node {
			return attention.MultiHeadAttention(s, x[0], x[1], x[1], 4, 6).Done()
		}},
		layer("lstm/forward", dims{2, 3, 4}, func(s *model.Scope, x node) node {
			states, _, _ := lstm.New(s, x, 5).UseWhileLoop(false).Done()
			return states
		}),
		layer("lstm/both ways, ragged", dims{2, 3, 4}, func(s *model.Scope, x node) node {
			lengths := graph.Const(x.Graph(), []int32{2, 3})
			states, _, _ := lstm.New(s, x, 5).UseWhileLoop(false).Direction(lstm.DirBidirectional).Ragged(lengths).Done()
			return states
		}),
		layer("lstm/as a loop", dims{2, 3, 4}, func(s *model.Scope, x node) node {
			states, _, _ := lstm.New(s, x, 5).UseWhileLoop(true).Done()
			return states
		}).withoutGradient(),
	}
	for name, configure := range map[string]func(b builder, x node) builder{
		"plain":      func(b builder, _ node) builder { return b },
		"causal":     func(b builder, _ node) builder { return b.WithCausalMask(true) },
		"key mask":   func(b builder, x node) builder { return b.WithKeyMask(present(x)) },
		"both masks": func(b builder, x node) builder { return b.WithMask(present(x)) },
		"window":     func(b builder, _ node) builder { return b.WithCausalMask(true).WithSlidingWindow(2) },
		"grouped":    func(b builder, _ node) builder { return b.WithNumKVHeads(2) },
		"rotary":     func(b builder, _ node) builder { return b.WithPositionalEncoder(pos.NewRoPE(10000)) },
		"one matrix": func(b builder, _ node) builder { return b.UseQKVProjection() },
	} {
		f := layer("attention/"+name, x, func(s *model.Scope, x node) node {
			return configure(attention.SelfAttention(s, x, 4, 6), x).Done()
		})
		// Without a gradient, GoMLX takes the back end's fused operator.
		inference := f.withoutGradient()
		inference.name += ", inference"
		all = append(all, f, inference)
	}
	return all
}

func dynamicBatches() []function {
	return []function{
		layer("dynamic/dense", dims{batch, 7}, func(s *model.Scope, x node) node {
			return graph.Softmax(layers.NewDense(s, x, 5).WithActivation(activation.TypeGelu).Done())
		}),
		unary("dynamic/mean of the batch", dims{batch, 7}, func(x node) node { return graph.ReduceMean(x, 0) }),
		binary("dynamic/batched product", dims{batch, 3, 4}, dims{batch, 4, 5}, func(a, b node) node {
			return graph.Einsum("bik,bkj->bij", a, b)
		}),
		binary("dynamic/concatenate", dims{batch, 3}, dims{batch, 4}, func(a, b node) node { return graph.Concatenate([]node{a, b}, 1) }),
		binary("dynamic/convolution", dims{batch, 6, 6, 2}, dims{3, 3, 2, 4}, func(x, kernel node) node {
			return graph.Convolve(x, kernel).PadSame().Done()
		}).withoutGradient(),
		unary("dynamic/pool", dims{batch, 6, 6, 2}, func(x node) node { return graph.MaxPool(x).Window(2).Done() }),
		layer("dynamic/layer norm", dims{batch, 4, 6}, func(s *model.Scope, x node) node { return norm.LayerNorm(s, x, -1).Done() }),
		layer("dynamic/attention", dims{batch, 4, 6}, func(s *model.Scope, x node) node {
			return attention.SelfAttention(s, x, 2, 3).Done()
		}),
	}
}

func controlFlow() []function {
	branch := func(name string, test func(node) node) function {
		return binary("control/if "+name, dims{3, 4}, dims{4, 4}, func(x, w node) node {
			then := graph.NewClosure(x.Graph(), func(*graph.Graph) []node { return []node{graph.MatMul(x, w)} })
			otherwise := graph.NewClosure(x.Graph(), func(*graph.Graph) []node { return []node{graph.Tanh(x)} })
			return graph.If(test(graph.ReduceAllMax(x)), then, otherwise)[0]
		})
	}
	x := dims{4, 9}
	return []function{
		branch("true", graph.IsPositive), branch("false", graph.IsNegative),
		binary("control/while", dims{3, 4}, dims{4, 4}, recurrence).withoutGradient(),
		unary("control/sort", x, func(x node) node { return graph.Sort(x, 1, true) }).withoutGradient(),
		unary("control/sort down", x, func(x node) node { return graph.Sort(x, 0, false) }).withoutGradient(),
		unary("control/top values", x, func(x node) node {
			values, _ := graph.TopK(x, 3, 1)
			return values
		}),
		unary("control/bottom indices", x, func(x node) node {
			_, indices := graph.BottomK(x, 2, 0)
			return indices
		}).withoutGradient(),
	}
}

// recurrence repeats x = tanh(x·w) three times, in a loop that captures w.
func recurrence(x, w node) node {
	g := x.Graph()
	state := func() (count, h node) {
		return graph.Parameter(g, "count", shapes.Make(dtypes.Int32)), graph.Parameter(g, "h", x.Shape())
	}
	more := graph.NewClosure(g, func(g *graph.Graph) []node {
		count, _ := state()
		return []node{graph.LessThan(count, graph.Const(g, int32(3)))}
	})
	body := graph.NewClosure(g, func(*graph.Graph) []node {
		count, h := state()
		return []node{graph.OnePlus(count), graph.Tanh(graph.MatMul(h, w))}
	})
	return graph.While(more, body, graph.Const(g, int32(0)), x)[1]
}
