package agentfile

// Decision is the guard's word on one change, by DuDuClaw's name for it. The
// empty Decision lets the change through.
type Decision string

// The refusals.
const (
	OwnContractWrite     Decision = "BlockedOwnContractWrite"
	ContractWrite        Decision = "BlockedContractWrite"
	OwnSoulWrite         Decision = "BlockedOwnSoulWrite"
	OwnInstructionsWrite Decision = "BlockedOwnInstructionsWrite"
	ForeignAgentDir      Decision = "BlockedForeignAgentDir"
	OutsideHome          Decision = "BlockedOutsideHome"
	HomeConfigWrite      Decision = "BlockedHomeConfigWrite"
	HomeStateWrite       Decision = "BlockedHomeStateWrite"
	RemovedAgentArea     Decision = "BlockedRemovedAgentArea"
	OrgFieldChange       Decision = "BlockedOrgFieldChange"
	ProtectedField       Decision = "BlockedProtectedField"
	AgentSecuritySection Decision = "BlockedAgentSecuritySection"
	IdentitySurface      Decision = "BlockedIdentitySurface"
	Unverifiable         Decision = "BlockedUnverifiable"
)

// explain says what would have been changed, and a way forward.
func (d Decision) explain() (what, next string) {
	const operator = "Leave it as it is, and ask the operator to make the change"
	switch d {
	case OwnContractWrite:
		return "this agent's own contract", operator
	case ContractWrite:
		return "a contract, which only a person may write", operator
	case OwnSoulWrite:
		return "this agent's own SOUL.md", operator + ", or to set can_modify_own_soul"
	case OwnInstructionsWrite:
		return "this agent's own instructions", operator
	case ForeignAgentDir:
		return "another agent's files", operator
	case OutsideHome:
		return "an agent file outside the agents tree", "Leave it, and ask the operator, who makes agents with `remit agent new`"
	case HomeConfigWrite:
		return "the configuration of every agent", operator
	case HomeStateWrite:
		return "state that the agents' home keeps", "Write in this agent's own folder"
	case RemovedAgentArea:
		return "the files of a removed agent", operator
	case OrgFieldChange:
		return "this agent's name or place in the organisation", operator
	case ProtectedField:
		return "this agent's own capabilities", operator
	case AgentSecuritySection:
		return "settings of this agent that only the operator may change", operator
	case IdentitySurface:
		return "this agent's identity, tools or hooks", operator
	}
	return "this agent's own settings, in a way that cannot be checked beforehand", "Change one named file with the edit tool, or ask the operator"
}
