package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tickreplay/tickreplay/feedsim"
	"github.com/tickreplay/tickreplay/feedsim/generate"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// Generate makes a stream's rows up. In the file it may also be true, or the count alone.
type Generate struct {
	Count *int64 `key:"count" doc:"How many rows. The default is no end."`
}

func (g *Generate) decode(d *decoder, n *yaml.Node, key string) {
	switch {
	case n.Kind == yaml.MappingNode:
		d.fields(reflect.ValueOf(g).Elem(), n, key)
	case n.ShortTag() == "!!int":
		d.into(&g.Count, n, key)
	case !strings.EqualFold(n.Value, "true"):
		d.errs.Addf(key, "a stream's generate takes true, or a count as in {count: 1000}, not %s", describe(n))
	}
}

// A Rule makes the values of a generated field. At most one of its keys is set;
// with none, the field gets the default of its type. In the file it may also be
// the bare name of a rule. A value is of the field's type, or its text.
type Rule struct {
	Constant  *any            `key:"constant" doc:"The same value each time; it may be null."`
	Uniform   *Uniform        `key:"uniform" doc:"An even draw between two bounds."`
	Normal    *Normal         `key:"normal" doc:"A draw from a bell curve."`
	Walk      *Walk           `key:"walk" doc:"A random walk."`
	Increment *Increment      `key:"increment" doc:"A counter."`
	Choice    *Choice         `key:"choice" doc:"One of a list of values."`
	String    *RandomString   `key:"string" doc:"Random text."`
	List      *RandomList     `key:"list" doc:"A list of generated elements."`
	Tuple     map[string]Rule `key:"tuple" doc:"A rule for each field of a tuple, by name."`
	Cases     []Case          `key:"cases" doc:"The first rule whose when holds."`
}

// bareRules need no settings, so their name alone will do.
var bareRules = []string{"uniform", "normal", "walk", "increment", "string", "list"}

func (r *Rule) decode(d *decoder, n *yaml.Node, key string) {
	switch n.Kind {
	case yaml.ScalarNode:
		if slices.Contains(bareRules, n.Value) {
			d.fields(reflect.ValueOf(r).Elem(), &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{n, {Kind: yaml.MappingNode}}}, key)
			return
		}
	case yaml.MappingNode:
		d.fields(reflect.ValueOf(r).Elem(), n, key)
		return
	default:
	}
	d.errs.Addf(key, "%s is not a rule: write one such as {constant: 5}, {choice: [A, B]} or {uniform: {min: 1, max: 9}}", describe(n))
}

// A Case is a rule that applies when other fields have certain values.
type Case struct {
	When map[string]any `key:"when" doc:"Names of fields, with the value that each must have. Left out, the case always holds."`
	Rule
}

// decode hides that of the embedded Rule, which knows no when.
func (c *Case) decode(d *decoder, n *yaml.Node, key string) {
	if n.Kind == yaml.MappingNode {
		d.fields(reflect.ValueOf(c).Elem(), n, key)
	} else {
		c.Rule.decode(d, n, key)
	}
}

// Uniform is the settings of an even draw.
type Uniform struct {
	Min      any  `key:"min" doc:"The smallest value. The default for a number is 0."`
	Max      any  `key:"max" doc:"The largest value. The default for a number is 10000."`
	Decimals *int `key:"decimals" doc:"Keep a double to so many places."`
}

// Normal is the settings of a bell curve.
type Normal struct {
	Mean      any  `key:"mean" doc:"The middle. The default is 0."`
	Deviation any  `key:"deviation" doc:"The standard deviation. The default is 1."`
	Min       any  `key:"min" doc:"A smaller value is moved up to this."`
	Max       any  `key:"max" doc:"A larger value is moved down to this."`
	Decimals  *int `key:"decimals" doc:"Round a double to so many places."`
}

// Walk is the settings of a random walk.
type Walk struct {
	Start    any  `key:"start" doc:"The first value. The default is the middle of the bounds."`
	Step     any  `key:"step" doc:"The largest move, up or down. The default is 1, or a second."`
	Min      any  `key:"min" doc:"The walk goes no lower."`
	Max      any  `key:"max" doc:"The walk goes no higher."`
	Decimals *int `key:"decimals" doc:"Keep a double to so many places."`
}

// Increment is the settings of a counter.
type Increment struct {
	Start any  `key:"start" doc:"The first value. The default is the bound that it moves away from, else 0."`
	Step  any  `key:"step" doc:"What is added each time. The default is 1, or a second."`
	Min   any  `key:"min" doc:"The counter goes no lower."`
	Max   any  `key:"max" doc:"The counter goes no higher."`
	Cycle bool `key:"cycle" doc:"After the far bound, go back to the near one."`
}

// Choice is the settings of a weighted draw. In the file it may also be the list of values alone.
type Choice struct {
	Values  []any     `key:"values" doc:"The values; null is allowed."`
	Weights []float64 `key:"weights" doc:"The share of each value. The default is even."`
}

func (c *Choice) decode(d *decoder, n *yaml.Node, key string) {
	if n.Kind == yaml.MappingNode {
		d.fields(reflect.ValueOf(c).Elem(), n, key)
	} else {
		d.into(&c.Values, n, key)
	}
}

// Lengths is the size of random text or of a generated list.
type Lengths struct {
	Length    *int `key:"length" doc:"The one length. The default is 4."`
	MinLength *int `key:"minLength" doc:"The shortest length. The default is 1."`
	MaxLength *int `key:"maxLength" doc:"The longest length."`
}

// RandomString is the settings of random text.
type RandomString struct {
	Lengths
	Alphabet string `key:"alphabet" doc:"The characters to draw from. The default is A to Z."`
}

// RandomList is the settings of a generated list.
type RandomList struct {
	Lengths
	Of *Rule `key:"of" doc:"The rule for each element."`
}

func (r *Run) openGenerator(read *reading) (tuple.Source, error) {
	var errs setting.Errors
	s := read.stream
	c := generate.Config{Name: s.Name, Seed: r.scenario.Seed, Zone: read.Zone}
	if count := s.Generate.Count; count != nil && *count < 1 {
		errs.Addf("generate.count", "count is %d: give 1 or more, or write generate: true for no end", *count)
	} else if count != nil {
		c.Count = *count
	}
	if s.Fields == nil {
		errs.Addf("generate", "a generated stream needs fields: it has no columns to take them from")
	}
	if s.Generate.Count == nil && s.Pace.OutOfOrder == "sort" {
		errs.Addf("pace.outOfOrder", "a stream with no end cannot be sorted: give its generate a count")
	}
	for i, f := range read.stored {
		m := read.fields[i]
		c.Fields = append(c.Fields, generate.Field{Field: tuple.Field{Name: m.Name, Type: m.Type, Of: m.Of}, Rule: f.rule(setting.Key("fields", i), &errs)})
	}
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	source, err := generate.New(c)
	if err != nil {
		return nil, rekey(err, read.ruleKey)
	}
	return source, nil
}

// checkEnds refuses a limit of feed time that a stream would keep from ever coming.
func (r *Run) checkEnds(s *Stream) error {
	endless := s.Generate != nil && s.Generate.Count == nil || cmp.Or(s.Loop, r.scenario.Loop) == feedsim.Forever
	all, limit := r.scenario, ""
	switch {
	case !endless || s.Pace != (Pace{}) || all.Clock.Live:
	case all.From.IsSet():
		return fmt.Errorf("stream %q has no end and no pace, so feed time stands still and from never comes: give the stream a pace", s.Name)
	case s.MaxTuples > 0 || all.MaxTuples > 0:
	case all.MaxTime > 0:
		limit = "maxTime"
	case all.To.IsSet():
		limit = "to"
	case all.Clock.End.IsSet():
		limit = "clock.end"
	}
	if limit != "" {
		return fmt.Errorf("stream %q has no end and no pace, so feed time stands still and %s never comes: use --max-tuples, or give the stream a pace", s.Name, limit)
	}
	return nil
}

// rule returns a field's rule. A tuple that lists its fields may have the rules on those.
func (f *Field) rule(key string, errs *setting.Errors) generate.Rule {
	inner := generate.Tuple{}
	for i := range f.Fields {
		if rule := f.Fields[i].rule(setting.Key(key, "fields", i), errs); rule != nil {
			inner[f.Fields[i].Name] = rule
		}
	}
	if len(inner) == 0 {
		return f.Generate.compile(key+".generate", errs)
	}
	if f.Generate != nil {
		errs.Addf(key+".generate", "the tuple's fields have rules of their own: remove those, or this one")
	}
	return inner
}

// ruleKey turns a key such as "fields.0.generate.tuple.bid.walk" into that of the nested field that holds the rule.
func (read *reading) ruleKey(key string) string {
	var follow func(f *Field, at string) string
	follow = func(f *Field, at string) string {
		for i := range f.Fields {
			if rest, ok := strings.CutPrefix(key, at+".generate.tuple."+f.Fields[i].Name+"."); ok && f.Generate == nil {
				at = setting.Key(at, "fields", i)
				key = at + ".generate." + rest
				return follow(&f.Fields[i], at)
			}
		}
		return key
	}
	for i, f := range read.stored {
		key = follow(f, setting.Key("fields", i))
	}
	return key
}

// compile returns nil for the default of the field's type.
func (r *Rule) compile(key string, errs *setting.Errors) generate.Rule {
	if r == nil {
		return nil
	}
	rules := map[string]generate.Rule{}
	if r.Constant != nil {
		rules["constant"] = generate.Constant{Value: *r.Constant}
	}
	if r.Uniform != nil {
		rules["uniform"] = generate.Uniform(*r.Uniform)
	}
	if r.Normal != nil {
		rules["normal"] = generate.Normal(*r.Normal)
	}
	if r.Walk != nil {
		rules["walk"] = generate.Walk(*r.Walk)
	}
	if r.Increment != nil {
		rules["increment"] = generate.Increment(*r.Increment)
	}
	if r.Choice != nil {
		rules["choice"] = generate.Choice(*r.Choice)
	}
	if s := r.String; s != nil {
		least, most := s.bounds(key+".string", errs)
		rules["string"] = generate.String{MinLength: least, MaxLength: most, Alphabet: s.Alphabet}
	}
	if l := r.List; l != nil {
		least, most := l.bounds(key+".list", errs)
		rules["list"] = generate.List{MinLength: least, MaxLength: most, Of: l.Of.compile(key+".list.of", errs)}
	}
	if r.Tuple != nil {
		members := generate.Tuple{}
		for _, name := range slices.Sorted(maps.Keys(r.Tuple)) {
			members[name] = new(r.Tuple[name]).compile(key+".tuple."+name, errs)
		}
		rules["tuple"] = members
	}
	if r.Cases != nil {
		cases := make(generate.Cases, len(r.Cases))
		for i, c := range r.Cases {
			cases[i] = generate.Case{When: c.When, Rule: c.compile(setting.Key(key, "cases", i), errs)}
		}
		rules["cases"] = cases
	}
	names := slices.Sorted(maps.Keys(rules))
	if len(names) == 0 {
		return nil
	}
	if len(names) > 1 {
		errs.Add(key, fmt.Errorf("a value is made by one rule, but here are %s: keep one", strings.Join(names, " and ")))
	}
	return rules[names[0]]
}

func (l Lengths) bounds(key string, errs *setting.Errors) (least, most int) {
	switch {
	case l.Length != nil && (l.MinLength != nil || l.MaxLength != nil):
		errs.Addf(key+".length", "length cannot go with minLength or maxLength: give one length, or a range")
	case l.Length != nil:
		return *l.Length, *l.Length
	case l.MinLength != nil && l.MaxLength != nil:
		return *l.MinLength, *l.MaxLength
	case l.MaxLength != nil:
		return min(1, *l.MaxLength), *l.MaxLength
	case l.MinLength != nil:
		errs.Addf(key+".minLength", "minLength needs maxLength")
	}
	return generate.DefaultLength, generate.DefaultLength
}
