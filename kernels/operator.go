package kernels

// Payoffs is the matrix of one large game, on the host. It is dense, with Values [row, col],
// unless Starts is set. Then row i has Values[k] in column Columns[k], for k from Starts[i] up to
// Starts[i+1], and zeros elsewhere.
type Payoffs struct {
	Rows, Cols int
	Values     []float64
	Starts     []int   // [Rows+1]
	Columns    []int32 // rising within each row

	// Offset comes off each dense payoff before it is multiplied.
	Offset float64
}

// Sparse says whether m lists its entries.
func (m Payoffs) Sparse() bool { return m.Starts != nil }

// Row is the entries of row i of a sparse matrix.
func (m Payoffs) Row(i int) (columns []int32, values []float64) {
	from, to := m.Starts[i], m.Starts[i+1]
	return m.Columns[from:to], m.Values[from:to]
}

// Transposed returns a new sparse matrix that is the transpose of m, whose columns may be in any order.
func (m Payoffs) Transposed() Payoffs {
	t := Payoffs{
		Rows: m.Cols, Cols: m.Rows, Starts: make([]int, m.Cols+2),
		Columns: make([]int32, len(m.Columns)), Values: make([]float64, len(m.Values)),
	}
	next := t.Starts[1:] // as each row fills, its place here becomes the start of the one after
	for _, j := range m.Columns {
		next[j+1]++
	}
	for j := range m.Cols {
		next[j+1] += next[j]
	}
	for i := range m.Rows {
		columns, values := m.Row(i)
		for k, j := range columns {
			t.Columns[next[j]], t.Values[next[j]] = int32(i), values[k]
			next[j]++
		}
	}
	t.Starts = t.Starts[:m.Cols+1]
	return t
}

// An OperatorDevice multiplies one large matrix by vectors.
type OperatorDevice interface {
	// NewOperator may go on reading the matrix until the operator is freed.
	NewOperator(m Payoffs) (Operator, error)
}

// An Operator is Payoffs on a device. It takes one call at a time.
type Operator interface {
	// Multiply sets ay to A·y and xa to xᵀA, in float64. It skips a product whose vector is nil.
	Multiply(x, y, ay, xa []float64) error
	Free() error
}

// A Focuser is an Operator that gains by a float32 copy of the rows and columns that matter.
type Focuser interface {
	// Focus copies them, times scale. Both lists rise. It may reuse the memory of the last Focus.
	Focus(rows, cols []int32, scale float64) Focus
	// Blur gives up that memory.
	Blur()
}

// A Focus is part of a matrix, in float32.
type Focus interface {
	// Multiply sets dst to A·src for player 0, and to srcᵀA for player 1.
	Multiply(player int, dst, src []float32) error
}
