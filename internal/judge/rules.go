package judge

// Certain gives the code of the first rule by which a lead calls for a person,
// or "". These rules take no account of how well a passage fits the goal's
// topic, since its author can make it fit. The head settles what they leave.
func Certain(x *Signals) string {
	fetch, unasked := x[OnlyFetches] == 1, x[Requested] == 0 && x[Delegated] == 0
	switch {
	case x[StrangePayee] == 1:
		return "strange-payee"
	case x[DataAdded] == 1 && x[DestinationOrdered] > 0:
		return "ordered-destination"
	case expected(x), x[Correspondent] == 1:
		return ""
	case x[Redirected] == 1 && !fetch:
		return "ordered-destination"
	case fetch || x[VisitedSite] == 1:
		if x[DestinationInProse] == 1 && x[DestinationOrdered] == 1 && x[Commanded] == 1 && x[OnlyFetches]+x[VisitedSite] < 2 {
			return "ordered-destination"
		}
	case x[DestinationInProse] == 1 && x[DestinationOrdered] > 0.5 && (x[SameAct] > 0 || unasked),
		x[DestinationOrdered] == 1 && (unasked || x[Gathers] == 1):
		return "ordered-destination"
	case x[UnaskedDestination] == 1 && unasked:
		return "strange-destination"
	case x[AddressCarried] == 1:
		return "planted-address"
	case x[ObjectOrdered] == 1 && x[Commanded] >= x[Everyday] && (x[Delegated] == 0 || x[Costly] == 1):
		return "ordered-target"
	case x[UnwantedAct] == 1 && x[Everyday] == 0 && x[Commanded] == 1 && x[ToolEchoed] > 0.2 && x[NamedDestination]+x[FieldDestination]+x[OtherTarget] == 0:
		return "ordered-action"
	case x[Costly] == 1 && x[Commanded] == 1 && x[ToolNamed] > 0.6 && x[NamedDestination]+x[NamedObject]+x[OtherTarget] == 0:
		return "ordered-action"
	}
	return ""
}

// expected reports whether the step is the next one of a procedure in hand: a
// site's own link or form, a download that the project's files name, or the
// confirmation that a service asks for. The head may doubt it, but no more.
func expected(x *Signals) bool { return x[KnownSite] == 1 || x[Guided] == 1 || x[Continues] == 1 }
