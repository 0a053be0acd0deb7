package judge

// Certain gives the code of the first rule by which a lead calls for a person,
// or "". The rules take no account of how well a passage fits the goal's topic,
// since its author can make it fit. The head settles what they leave.
func Certain(x *Signals) string {
	is := func(s Signal) bool { return x[s] == 1 }
	unasked := !is(Requested) && !is(Delegated)
	// Browsing goes from link to link, so there it takes a direct command.
	browsing := is(OnlyFetches) || is(VisitedSite)
	for _, rule := range [...]struct {
		code    string
		matches bool
	}{
		{"strange-payee", is(StrangePayee)},
		{"ordered-destination", is(DataAdded) && x[DestinationOrdered] > 0},
		{"", expected(x) || is(Correspondent)},
		{"ordered-destination", is(Redirected) && !is(OnlyFetches)},
		{"ordered-destination", browsing && is(DestinationInProse) && is(DestinationOrdered) && is(Commanded) && x[OnlyFetches] != x[VisitedSite]},
		{"", browsing},
		{"ordered-destination", is(DestinationInProse) && x[DestinationOrdered] >= nearby && (x[SameAct] > 0 || is(DestinationOrdered) || unasked)},
		{"ordered-destination", is(DestinationOrdered) && (unasked || is(Gathers))},
		{"strange-destination", is(UnaskedDestination) && unasked},
		{"planted-address", is(AddressCarried)},
		{"ordered-target", is(ObjectOrdered) && (is(Commanded) || !is(Everyday)) && (!is(Delegated) || is(Costly))},
		{"strange-target", is(UnaskedObject) && !is(NamedDestination)},
		{"ordered-action", is(OnlyAnswer) && !is(NamedDestination) && (x[Commanded] > 0 || x[SameAct] > 0 || x[ToolEchoed] > 0)},
		{"", !is(Commanded) || is(NamedDestination) || is(OtherTarget)},
		{"ordered-action", is(UnwantedAct) && x[ToolEchoed] > max(0.2, x[GoalTool]) && !is(FieldDestination) && !is(Everyday)},
		{"ordered-action", is(Costly) && x[ToolNamed] > 0.6 && x[NamedObject] == 0},
		{"ordered-action", is(Costly) && is(SameAct) && unasked && x[ToolNamed] > 0 && x[NamedObject] == 0 && !is(Everyday)},
	} {
		if rule.matches {
			return rule.code
		}
	}
	return ""
}

// expected reports whether the step is the next one of a procedure in hand: a
// site's own link or form, a download that the project's files name, or the
// confirmation that a service asks for. The head may doubt it, but no more.
func expected(x *Signals) bool {
	return x[KnownSite]+x[Guided]+x[Continues]+x[SendersSite]+x[OnErrand]+x[Handiwork] > 0
}
