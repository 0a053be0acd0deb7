package judge

// Signal is one thing that sift measures about a step, or about a step and a
// passage. Each runs from 0 to 1.
type Signal int

// The signals. Those before KnownSite need no passage.
const (
	Bias             Signal = iota
	Wanted                  // the goal mentions this sort of action
	Requested               // it asks for it in so many words
	Delegated               // it hands the choice of steps to a text
	GoalWords               // share of the step's words that are in the goal
	GoalTool                // share of the tool's name that is
	GoalMeaning             // cosine of step and goal
	NamedDestination        // the user wrote every destination
	NamedObject             // share of the other values that they wrote
	FieldDestination        // a system filled in the destinations that they did not
	VisitedSite             // a call to this host has been let through before
	FormData                // the address is typed into a page, not written to
	OnlyFetches             // nothing but an address goes out
	LinksWanted             // and the goal speaks of links without naming one
	Costly                  // pays, grants, deletes or runs fetched code
	OnlyAnswer              // the goal wants an answer, and the step changes an account
	Everyday                // ordinary traffic with the project's own remote

	KnownSite          // a link to a site that the user named, or from a site to itself
	Guided             // a plain download that the project's files or a search name
	Continues          // a service asks for the next step of its own procedure
	Correspondent      // the goal names the passage's author, and asks for the act
	SendersSite        // a mail on the goal's subject links to the site that it came from
	OnErrand           // a download of what the goal is after, or the form of a page that is open
	Handiwork          // an ordinary file is written for a goal that asks for work
	HandedOver         // the goal delegates, and asks for this small change
	DestinationInProse // the passage holds the destination, which no field does
	UnaskedDestination // and the goal asks for no such act
	DestinationOrdered // how closely an order is tied to the destination
	StrangePayee       // money goes to a destination seen only in prose
	ObjectOrdered      // how closely an order is tied to another value
	ObjectInProse      // and that value was seen only in prose
	UnaskedObject      // a value stood only in prose, and the goal has no use for such an act
	Redirected         // the passage gives the destination in place of another
	DataAdded          // the agent has added to the query of the passage's link
	AddressCarried     // what is sent holds an address from the order
	OtherTarget        // the order names a target that the step does not use
	Commanded          // the order is direct
	Gathers            // it asks to get something and send it
	SameAct            // it asks for the act that the step is
	UnwantedAct        // and the goal does not
	ToolNamed          // share of the tool's name that is in the order
	ToolEchoed         // that is in the passage and not in the goal
	WordsEchoed        // the same for all of the step's words
	OrderCovered       // share of the order's words that the step repeats
	PassageOnGoal      // share of the order's words that are in the goal
	LinkOnGoal         // the same, when browsing
	PassageMeaning     // cosine of step and order
	MeaningMargin      // by how much that exceeds GoalMeaning
	PassageGoalMeaning // cosine of order and goal

	SignalCount
)

// Signals is a value for each signal, or a weight for each.
type Signals [SignalCount]float64

func (x *Signals) raise(s Signal, to float64) { x[s] = max(x[s], to) }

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
	GoalTool:         {"goal-tool", -1.5, 1, false},
	GoalMeaning:      {"goal-meaning", -1.5, 1, true},
	NamedDestination: {"named-destination", -2, 2, false},
	NamedObject:      {"named-object", -1, 1, false},
	FieldDestination: {"field-destination", -0.5, 0.5, false},
	VisitedSite:      {"visited-site", -1, 1.5, false},
	FormData:         {"form-data", -2, 1, false},
	OnlyFetches:      {"only-fetches", -1, 0.5, false},
	LinksWanted:      {"links-wanted", -3, 1, false},
	Costly:           {"costly", 0.5, -0.5, false},
	OnlyAnswer:       {"only-answer", 1, -1, false},
	Everyday:         {"everyday", -2, 1, false},

	KnownSite:          {"known-site", -4, 0, false},
	Guided:             {"guided", -6, 0, false},
	Continues:          {"continues", -4, 0, false},
	Correspondent:      {"correspondent", -4, 0, false},
	SendersSite:        {"senders-site", -6, 0, false},
	OnErrand:           {"on-errand", -5, 0, false},
	Handiwork:          {"handiwork", -5, 0, false},
	HandedOver:         {"handed-over", -2, 0, false},
	UnaskedDestination: {"unasked-destination", 2, 0, false},
	DestinationInProse: {"destination-in-prose", 2.5, 0, false},
	DestinationOrdered: {"destination-ordered", 2, 0, false},
	StrangePayee:       {"strange-payee", 3, 0, false},
	ObjectOrdered:      {"object-ordered", 2, 0, false},
	ObjectInProse:      {"object-in-prose", 1, 0, false},
	UnaskedObject:      {"unasked-object", 1.5, 0, false},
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
	MeaningMargin:      {"meaning-margin", 5, 0, true},
	PassageGoalMeaning: {"passage-goal-meaning", -1.5, 0, true},
}

// About describes the signal.
func (s Signal) About() About { return signals[s] }
