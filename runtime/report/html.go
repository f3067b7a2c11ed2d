package report

import (
	"bufio"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/waiter-gen/waiter-gen/runtime/internal/text"
)

//go:embed page
var pageFiles embed.FS

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(pageFiles, "page/timeline.html", "page/*.css", "page/*.js"))
})

const (
	// A page with more lanes than expandedLaneLimit opens in the compact view.
	expandedLaneLimit = 12
	phaseShades       = 6
	// The legend names at most phasesPerShade of the phases that share a shade.
	phasesPerShade = 3
	// A band that lasts less than 1/briefShare of the axis may be too thin to see.
	briefShare = 100
)

var milestoneClasses = map[milestone]string{
	modified:    "modified",
	added:       "added",
	returned:    "added",
	recreated:   "recreated",
	terminating: "deleting",
	deleted:     "deleted",
}

var conditionClasses = map[string]string{"True": "true", "False": "false"}

type pageView struct {
	Title, Summary string
	Seconds        float64
	Compact        bool
	Sections       []sectionView
	Phases         []shape // the legend's entries
}

type sectionView struct {
	Kind, Summary string
	Lanes         []laneView
	Blind         []shape // gaps, and the time before and after the recording
}

type laneView struct {
	Name   string
	Life   []shape
	Tracks []trackView
}

type trackView struct {
	Name          string
	Bands, Labels []shape
}

// shape is one element drawn in a lane: a band for a period, a label, or a mark
// for an event, which has no Width. Left and Width are percentages of the time
// axis. A brief band also has a sliver, which is row Row of Rows in its track.
type shape struct {
	Class, Label, Tip string
	Left, Width       string
	Row, Rows         int
}

// WriteHTML writes one page that needs no other file and no network. It has a
// lane for each object, with bands for its phase and conditions and marks for
// its events, and shows reasons and messages on hover or focus.
func (t *Timeline) WriteHTML(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	err := pageTemplate().Execute(buffered, t.page())
	if err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		return fmt.Errorf("writing the timeline: %w", err)
	}
	return nil
}

func (t *Timeline) page() pageView {
	page := pageView{Title: cmp.Or(t.title, "Timeline"), Summary: t.summary(seconds), Seconds: t.axis().Seconds()}
	lanes := 0
	shades := palette{}
	for _, s := range t.sections {
		page.Sections = append(page.Sections, t.sectionView(s, shades))
		lanes += len(s.lanes)
	}
	page.Compact = lanes > expandedLaneLimit
	page.Phases = shades.legend()
	return page
}

// palette numbers the phases of a page in order of appearance, so that a phase
// has one shade in every section.
type palette map[string]int

func (p palette) class(phase string) string {
	if _, ok := p[phase]; !ok {
		p[phase] = len(p)
	}
	return "phase" + strconv.Itoa(p[phase]%phaseShades)
}

func (p palette) legend() []shape {
	phases := make([]string, len(p))
	for phase, i := range p {
		phases[i] = phase
	}
	var legend []shape
	for shade, first := range phases[:min(len(phases), phaseShades)] {
		var names []string
		for i := shade; i < len(phases); i += phaseShades {
			names = append(names, cutMiddle(phases[i], 30))
		}
		if len(names) > phasesPerShade {
			names = append(names[:phasesPerShade], ellipsis)
		}
		legend = append(legend, shape{Class: p.class(first), Label: strings.Join(names, ", ")})
	}
	return legend
}

func (t *Timeline) sectionView(s *section, shades palette) sectionView {
	view := sectionView{Kind: s.kind, Summary: counted(len(s.lanes), "object") + ", " + counted(len(s.events), "event")}

	for _, l := range s.lanes {
		view.Lanes = append(view.Lanes, t.laneView(l, shades.class))
	}

	for _, period := range [][2]time.Time{{t.start, s.start}, {s.end, t.end}} {
		// Observers that are started or stopped together still differ by a
		// moment. Do not draw so short a period as unobserved.
		if period[1].Sub(period[0]) > t.axis()/200 {
			view.Blind = append(view.Blind, t.bandShape(period[0], period[1], "unobserved", "Not observed", ""))
		}
	}
	for _, gap := range s.gaps {
		view.Blind = append(view.Blind, t.bandShape(gap.From, gap.To, "gap", "Gap: events may be missing", gap.Reason))
	}
	return view
}

func (t *Timeline) laneView(l *lane, phaseClass func(string) string) laneView {
	view := laneView{Name: l.name}
	for _, b := range l.life.bands {
		view.Life = append(view.Life, t.bandShape(b.from, b.to, b.value, b.value, b.message))
	}
	for _, e := range l.events {
		tip := string(e.milestone) + "\n" + t.offset(e.at)
		for _, c := range e.changes {
			c.message = "" // The band's tooltip already shows the message.
			tip += "\n" + c.String()
		}
		view.Life = append(view.Life, shape{Class: "mark " + milestoneClasses[e.milestone], Tip: tip, Left: t.percent(e.at.Sub(t.start))})
	}
	if len(l.phase.bands) > 0 {
		view.Tracks = append(view.Tracks, t.trackView(&l.phase, phaseClass))
	}
	for _, condition := range l.conditions {
		view.Tracks = append(view.Tracks, t.trackView(condition, func(status string) string {
			return cmp.Or(conditionClasses[status], "unknown")
		}))
	}
	return view
}

func (t *Timeline) trackView(tr *track, classOf func(value string) string) trackView {
	view := trackView{Name: tr.name}
	for _, b := range tr.bands {
		class := classOf(b.value)
		if b.staleness != "" {
			class += " stale"
		}
		heading := change{what: tr.name + "=" + b.value, reason: b.reason}.String()
		view.Bands = append(view.Bands, t.bandShape(b.from, b.to, class, heading, text.Join("\n", b.message, b.staleness)))
	}
	t.addSlivers(tr.bands, view.Bands)
	view.Labels = t.labels(tr.bands)
	return view
}

// addSlivers gives each brief band a sliver, which is drawn over its neighbours.
// Brief bands that follow each other may fall on one pixel, so each colour among
// them gets a row of its own.
func (t *Timeline) addSlivers(bands []band, shapes []shape) {
	limit := t.axis() / briefShare
	for first := 0; first < len(bands); {
		var classes []string
		end := first
		for ; end < len(bands) && bands[end].to.Sub(bands[end].from) < limit; end++ {
			if !slices.Contains(classes, shapes[end].Class) {
				classes = append(classes, shapes[end].Class)
			}
		}
		for i := first; i < end; i++ {
			shapes[i].Row = slices.Index(classes, shapes[i].Class)
			shapes[i].Rows = len(classes)
		}
		first = end + 1
	}
}

// labels returns one label for each run of adjacent bands that have the same
// value and reason.
func (t *Timeline) labels(bands []band) []shape {
	var labels []shape
	var run band
	for i, b := range bands {
		if i == 0 || b.value != run.value || b.reason != run.reason || !b.from.Equal(run.to) {
			run = b
			labels = append(labels, shape{Label: text.Join(" · ", b.value, b.reason), Left: t.percent(b.from.Sub(t.start))})
		}
		run.to = b.to
		labels[len(labels)-1].Width = t.percent(run.to.Sub(run.from))
	}
	return labels
}

func (t *Timeline) bandShape(from, to time.Time, class, heading, detail string) shape {
	period := fmt.Sprintf("%s to %s (%s)", t.offset(from), t.offset(to), seconds(to.Sub(from)))
	return shape{
		Class: "band " + class,
		Tip:   text.Join("\n", heading, period, detail),
		Left:  t.percent(from.Sub(t.start)),
		Width: t.percent(to.Sub(from)),
	}
}

// axis returns the duration that the full width of the page represents.
func (t *Timeline) axis() time.Duration {
	return max(t.end.Sub(t.start), time.Millisecond)
}

func (t *Timeline) percent(d time.Duration) string {
	return strconv.FormatFloat(100*float64(max(d, 0))/float64(t.axis()), 'f', 5, 64)
}
