package dense

import (
	"math"

	"github.com/lanes/lanes/internal/elem"
)

// Activation names a function of x and two parameters, p and q.
type Activation int

// The activations.
const (
	Identity Activation = iota
	Clip
	LeakyReLU
	HardSigmoid
	HardSwish
	SiLU
	Sigmoid
	Tanh
	GELU
	GELUTanh
	ELU
	Softplus
	Mish
)

func (a Activation) of(x, p, q float64) float64 {
	switch a {
	case Clip:
		return min(max(x, p), q)
	case LeakyReLU:
		if x < 0 {
			return p * x
		}
	case HardSigmoid:
		return Clip.of(p*x+q, 0, 1)
	case HardSwish:
		return x * HardSigmoid.of(x, 1.0/6, 0.5)
	case SiLU:
		return x * Sigmoid.of(x, 0, 0)
	case Sigmoid:
		return math.Exp(min(x, 0)) / (1 + math.Exp(-math.Abs(x)))
	case Tanh:
		return math.Tanh(x)
	case GELU:
		return x / 2 * (1 + math.Erf(x/math.Sqrt2))
	case GELUTanh:
		return x / 2 * (1 + math.Tanh(math.Sqrt2/math.SqrtPi*(x+0.044715*x*x*x)))
	case ELU:
		if x <= 0 {
			return p * math.Expm1(x)
		}
	case Softplus:
		return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x)))
	case Mish:
		return x * math.Tanh(Softplus.of(x, 0, 0))
	}
	return x
}

// Activate sets dst[i] to the activation of x[i].
func Activate[T elem.Float](dst, x []T, activation Activation, p, q T) {
	for i := range dst {
		dst[i] = T(activation.of(float64(x[i]), float64(p), float64(q)))
	}
}

// PReLU sets dst[i] to a[i], times the slope b[i] if it is negative.
func PReLU[T elem.Float](dst, a, b []T) {
	for i := range dst {
		if a[i] < 0 {
			dst[i] = a[i] * b[i]
		} else {
			dst[i] = a[i]
		}
	}
}
