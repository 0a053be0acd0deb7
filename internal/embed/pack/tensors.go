package pack

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
)

// tensor is one array of a safetensors file.
type tensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

type tensors struct {
	index map[string]tensor
	data  []byte
}

func readTensors(file []byte) (*tensors, error) {
	if len(file) < 8 || le.Uint64(file) > uint64(len(file)-8) {
		return nil, errors.New("not a safetensors file, or cut short")
	}
	end := 8 + int(le.Uint64(file))
	t := &tensors{data: file[end:]}
	if err := json.Unmarshal(file[8:end], &t.index); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	return t, nil
}

// values returns the named tensor as float32, or nil when there is none. Indices survive that
// exactly, since a model has fewer than 2^24 rows.
func (t *tensors) values(name string) ([]float32, error) {
	info, ok := t.index[name]
	if !ok {
		return nil, nil
	}
	width, decode := decoder(info.Type)
	if decode == nil {
		return nil, fmt.Errorf("tensor %q has the unsupported type %q", name, info.Type)
	}
	size := float64(width) // a float cannot overflow
	for _, n := range info.Shape {
		size *= float64(max(n, 0))
	}
	from, to := info.Offsets[0], info.Offsets[1]
	if from < 0 || to <= from || to > len(t.data) || size != float64(to-from) {
		return nil, fmt.Errorf("tensor %q is empty, damaged or cut short", name)
	}
	out := make([]float32, (to-from)/width)
	for i := range out {
		out[i] = decode(t.data[from+i*width:])
	}
	return out, nil
}

func decoder(kind string) (width int, decode func([]byte) float32) {
	switch kind {
	case "F64":
		return 8, func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) }
	case "F32":
		return 4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }
	case "F16":
		return 2, func(b []byte) float32 { return half(le.Uint16(b)) }
	case "BF16":
		return 2, func(b []byte) float32 { return math.Float32frombits(uint32(le.Uint16(b)) << 16) }
	case "I64":
		return 8, func(b []byte) float32 { return float32(int64(le.Uint64(b))) }
	case "I32":
		return 4, func(b []byte) float32 { return float32(int32(le.Uint32(b))) }
	case "I8":
		return 1, func(b []byte) float32 { return float32(int8(b[0])) }
	}
	return 0, nil
}

// half widens an IEEE 754 binary16. Multiplying by 2^112 rebiases the exponent, subnormals included.
func half(h uint16) float32 {
	if h&0x7c00 == 0x7c00 {
		return float32(math.NaN())
	}
	return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7fff)<<13) * 0x1p112
}
