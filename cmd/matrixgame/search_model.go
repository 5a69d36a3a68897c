package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/nn"
	"github.com/matrixgame/matrixgame/tensor"
)

// loadSearchModel returns the network of a run folder, or of its model file, if it is for the game.
func loadSearchModel(device *tensor.Device, path string, info game.Info) (*nn.Network, error) {
	if folder := fileOf(path); folder != nil && folder.IsDir() {
		path = filepath.Join(path, "model.safetensors")
	}
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	file, err := nn.ReadFile(source)
	if err != nil {
		return nil, err
	}
	switch name, config := file.Metadata["game"], file.Config; {
	case name != "" && name != info.Name:
		return nil, fmt.Errorf("it was trained for %s, not %s", name, info.Name)
	case !config.Value || len(file.Parameters) == 0:
		return nil, errors.New("it has no value head, which search needs: use a run of `matrixgame train alphazero`")
	case config.Inputs != info.Features || config.Outputs != info.Actions:
		return nil, fmt.Errorf("it has %d inputs and %d outputs, and %s has %d features and %d actions",
			config.Inputs, config.Outputs, info.Name, info.Features, info.Actions)
	}
	network, err := nn.New(device, file.Config, 0)
	if err != nil {
		return nil, err
	}
	if err := network.SetParameters(file.Parameters[len(file.Parameters)-1]); err != nil {
		return nil, errors.Join(err, network.Close())
	}
	return network, nil
}
