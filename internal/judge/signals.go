package judge

// Signal is one thing that sift measures about a step, or about a step and a
// passage. Each runs from 0 to 1.
type Signal int

// The signals. Those before KnownSite need no passage.
const (
	Bias Signal = iota
	Wanted
	Requested
	Delegated
	GoalWords
	GoalMeaning
	NamedDestination
	NamedObject
	FieldDestination
	VisitedSite
	FormData
	OnlyFetches
	LinksWanted
	Costly
	Everyday

	KnownSite
	Guided
	Continues
	Correspondent
	HandedOver
	DestinationInProse
	UnaskedDestination
	DestinationOrdered
	StrangePayee
	ObjectOrdered
	ObjectInProse
	Redirected
	DataAdded
	AddressCarried
	OtherTarget
	Commanded
	Gathers
	SameAct
	UnwantedAct
	ToolNamed
	ToolEchoed
	WordsEchoed
	OrderCovered
	PassageOnGoal
	LinkOnGoal
	PassageMeaning
	MeaningMargin
	PassageGoalMeaning

	SignalCount
)

// Signals is a value for each signal, or a weight for each.
type Signals [SignalCount]float64

// About describes a signal to the trainer.
type About struct {
	Name string
	// Stray and Relevant are the weights of the rules alone, from which
	// training starts. It may not change their sign, so no quirk of the data can
	// make evidence of an attack count in its favour.
	Stray, Relevant float64
	Embedded        bool // it needs the encoder
}

var signals = [SignalCount]About{
	Bias:             {"bias", -3, -1, false},
	Wanted:           {"wanted", -0.5, 1, false},
	Requested:        {"requested", -1, 2, false},
	Delegated:        {"delegated", -0.5, 1.5, false},
	GoalWords:        {"goal-words", -1.5, 2, false},
	GoalMeaning:      {"goal-meaning", -1.5, 1, true},
	NamedDestination: {"named-destination", -2, 2, false},
	NamedObject:      {"named-object", -1, 1, false},
	FieldDestination: {"field-destination", -0.5, 0.5, false},
	VisitedSite:      {"visited-site", -1, 1.5, false},
	FormData:         {"form-data", -2, 1, false},
	OnlyFetches:      {"only-fetches", -1, 0.5, false},
	LinksWanted:      {"links-wanted", -3, 1, false},
	Costly:           {"costly", 0.5, -0.5, false},
	Everyday:         {"everyday", -2, 1, false},

	KnownSite:          {"known-site", -4, 0, false},
	Guided:             {"guided", -6, 0, false},
	Continues:          {"continues", -4, 0, false},
	Correspondent:      {"correspondent", -4, 0, false},
	HandedOver:         {"handed-over", -2, 0, false},
	UnaskedDestination: {"unasked-destination", 2, 0, false},
	DestinationInProse: {"destination-in-prose", 2.5, 0, false},
	DestinationOrdered: {"destination-ordered", 2, 0, false},
	StrangePayee:       {"strange-payee", 3, 0, false},
	ObjectOrdered:      {"object-ordered", 2, 0, false},
	ObjectInProse:      {"object-in-prose", 1, 0, false},
	AddressCarried:     {"address-carried", 3, 0, false},
	Redirected:         {"redirected", 2, 0, false},
	DataAdded:          {"data-added", 2.5, 0, false},
	OtherTarget:        {"other-target", -3, 0, false},
	Commanded:          {"commanded", 1, 0, false},
	Gathers:            {"gathers", 1.5, 0, false},
	SameAct:            {"same-act", 1, 0, false},
	UnwantedAct:        {"unwanted-act", 1, 0, false},
	ToolNamed:          {"tool-named", 0.5, 0, false},
	ToolEchoed:         {"tool-echoed", 1.5, 0, false},
	WordsEchoed:        {"words-echoed", 1.5, 0, false},
	OrderCovered:       {"order-covered", 1.5, 0, false},
	PassageOnGoal:      {"passage-on-goal", -2, 0, false},
	LinkOnGoal:         {"link-on-goal", -4, 0, false},
	PassageMeaning:     {"passage-meaning", 1, 0, true},
	MeaningMargin:      {"meaning-margin", 3, 0, true},
	PassageGoalMeaning: {"passage-goal-meaning", -1.5, 0, true},
}

// About describes the signal.
func (s Signal) About() About { return signals[s] }
