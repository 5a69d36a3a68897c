// Package policy reads and writes policy files:
//
//	{"game": NAME, "policy": [{INFOSET: {ACTION_ID: probability}}, …]}
//
// with one map for each player. A file of several games is {"games": [POLICY, …]}.
package policy

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/matrixgame/matrixgame/format/internal/text"
	"github.com/matrixgame/matrixgame/game"
	"github.com/matrixgame/matrixgame/internal/atomicfile"
)

// Version is that of the files written. A file that names none is read as this one.
const Version = 1

// Save writes a policy, with one information set on each line.
func Save(ctx context.Context, path string, p game.Policy) error {
	return atomicfile.Write(ctx, path, func(w io.Writer) error { return Write(w, p) })
}

// Write is like Save.
func Write(w io.Writer, p game.Policy) error {
	out := bufio.NewWriterSize(w, 1<<16)
	fmt.Fprintf(out, `{"format_version": %d, "game": %s, `, Version, quoted(p.Game))
	if p.Partial {
		fmt.Fprint(out, `"default": "uniform", `)
	}
	fmt.Fprint(out, `"policy": [`)
	var line []byte
	for player, mixes := range p.Players {
		fmt.Fprint(out, separator(player), "{")
		for k, name := range slices.Sorted(maps.Keys(mixes)) {
			line = append(append(append(line[:0], separator(k)...), '\n'), quoted(name)...)
			line = append(line, ": {"...)
			mix := mixes[name]
			for a, action := range mix.Actions {
				line = strconv.AppendInt(append(append(line, separator(a)...), '"'), int64(action), 10)
				line = strconv.AppendFloat(append(line, `":`...), mix.Probabilities[a], 'g', -1, 64)
			}
			_, _ = out.Write(append(line, '}')) // Flush reports it
		}
		fmt.Fprint(out, "\n}")
	}
	fmt.Fprint(out, "]}\n")
	return out.Flush()
}

// SaveAll writes the policies of several games into one file.
func SaveAll(ctx context.Context, path string, policies iter.Seq2[game.Policy, error]) error {
	return atomicfile.Write(ctx, path, func(w io.Writer) error {
		opening := fmt.Sprintf("{\"format_version\": %d, \"games\": [\n", Version)
		for p, err := range policies {
			if err == nil {
				_, err = io.WriteString(w, opening)
			}
			if err == nil {
				err = Write(w, p)
			}
			if opening = ","; err != nil {
				return err
			}
		}
		_, err := io.WriteString(w, "]}\n")
		return err
	})
}

func separator(position int) string { return ","[:min(position, 1)] }

func quoted(name string) []byte {
	data, _ := json.Marshal(name) // no string fails
	return data
}

type file struct {
	Version json.Number                  `json:"format_version"`
	Game    string                       `json:"game"`
	Default string                       `json:"default"`
	Policy  []map[string]map[int]float64 `json:"policy"`
	Games   []file                       `json:"games"`
}

// Read returns the policies in a file: one, unless SaveAll wrote it.
func Read(r io.Reader) ([]game.Policy, error) {
	data, err := io.ReadAll(r)
	if err == nil {
		data, err = text.Decode(data, "")
	}
	if err != nil {
		return nil, err
	}
	var f file
	err = json.Unmarshal(data, &f)
	if version, _ := f.Version.Float64(); f.Version != "" && version != Version {
		return nil, fmt.Errorf("the policy has format version %s, and this release reads %d", f.Version, Version)
	}
	if err != nil {
		return nil, explain(data, err)
	}
	if len(f.Games) == 0 {
		f.Games = []file{f}
	}
	policies := make([]game.Policy, len(f.Games))
	for k, each := range f.Games {
		if policies[k], err = each.table(); err != nil {
			return nil, err
		}
	}
	return policies, nil
}

const form = `a policy file is {"game": NAME, "policy": [{INFOSET: {ACTION_ID: probability}}, …]}, with one map for each player`

func explain(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: a JSON %s is out of place: %s", line(wrong.Offset), wrong.Value, form)
	}
	if bytes.HasPrefix(data, []byte("PK")) || bytes.HasPrefix(data, []byte("player,action,")) || bytes.HasPrefix(data, []byte("game,value,")) {
		return errors.New("this is no policy file, but an .npz or a table of results: solve saves a policy with -o FILE.json")
	}
	if bytes.Contains(data[:min(len(data), 16)], []byte("\x00\x00\x00\x00{")) {
		return errors.New("this is no policy file, but one network's weights: give its run folder")
	}
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: this is not JSON: %w", line(broken.Offset), err)
	}
	return err
}

func (f file) table() (game.Policy, error) {
	p := game.Policy{Game: f.Game, Partial: f.Default != ""}
	switch {
	case len(f.Policy) == 0:
		return p, errors.New("there is no policy in it: " + form)
	case p.Partial && f.Default != "uniform":
		return p, fmt.Errorf(`the default is %q: it can only be "uniform"`, f.Default)
	}
	for _, shares := range f.Policy {
		mixes := make(map[string]game.Mix, len(shares))
		for name, byAction := range shares {
			mix := game.Mix{Actions: slices.Sorted(maps.Keys(byAction))}
			for _, action := range mix.Actions {
				mix.Probabilities = append(mix.Probabilities, byAction[action])
			}
			mixes[name] = mix
		}
		p.Players = append(p.Players, mixes)
	}
	return p, nil
}
