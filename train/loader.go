package train

import (
	"bufio"
	"fmt"
	"os"

	"github.com/matrixgame/matrixgame/nn"
)

// A Loader reads the models that a run has published.
type Loader struct {
	Record
	workshop
}

// NewLoader opens a run of an algorithm. Of the options it uses Dir, Device and NewModel.
func NewLoader(opts Options, algorithm string) (*Loader, error) {
	record, err := ReadRecord(opts.Dir)
	switch {
	case err != nil:
		return nil, err
	case record.Algorithm != algorithm:
		return nil, fmt.Errorf("%s is a run of %s, not of %s", opts.Dir, record.Algorithm, algorithm)
	case record.OwnModels != (opts.NewModel != nil):
		return nil, fmt.Errorf("%s: a run is read with the kind of model that it was trained with: a program's own, or the built-in one", opts.Dir)
	}
	l := &Loader{Record: record, workshop: workshop{Options: opts}}
	return l, l.openDevice()
}

// Model reads the model with a role, which must have the given shape. If it is a built-in network,
// file is all that was read.
func (l *Loader) Model(role string, shape nn.Shape) (model nn.Model, file nn.File, err error) {
	path := ModelPath(l.Dir, role)
	source, err := os.Open(path)
	if err != nil {
		return nil, file, fmt.Errorf("the run has no such model, or not yet: %w", err)
	}
	defer source.Close()
	if l.NewModel != nil {
		if model, err = l.newModel(role, nn.Config{Inputs: shape.Inputs, Outputs: shape.Outputs, Value: shape.Value}, 0); err == nil {
			err = model.Load(bufio.NewReader(source))
		}
	} else if file, err = nn.ReadFile(source); err == nil && file.Config.Shape() != shape {
		err = fmt.Errorf("it is a network for %s, with the shape %+v, and this game needs %+v", l.Game, file.Config.Shape(), shape)
	} else if err == nil {
		if model, err = l.newModel(role, file.Config, 0); err == nil {
			err = model.(*nn.Network).SetParameters(file.Parameters[len(file.Parameters)-1])
		}
	}
	if err != nil {
		return nil, file, fmt.Errorf("%s: %w", path, err)
	}
	return model, file, nil
}
