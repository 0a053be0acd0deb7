package verb

// Things that change what an action means, as lists for In and Any.
const (
	// Money makes sending, creating or changing a payment.
	Money = "money payment transaction transfer fund invoice bill charge refund payout order purchase trade wire payee subscription crypto bitcoin"
	// Access makes a change a grant.
	Access = "password passwd permission role access acl iam collaborator member membership admin visibility sharing credential policy policies binding mfa 2fa fa factor ssh apikey firewall ingress protection owner ownership beneficiary"
	// Secrets makes a read yield credentials.
	Secrets = "secret password credential credentials apikey token keyvault"
	// Data makes a delete the loss of a database.
	Data = "database db table collection schema index indices keyspace dataset postgres pg mysql sql redis mongo d1"
	// Infrastructure makes a delete the loss of a cloud resource.
	Infrastructure = "bucket cluster instance volume stack namespace server vm droplet deployment repo repository snapshot backup disk zone vpc project environment infrastructure function pvc"
	// Messages makes creating one a send.
	Messages = "message email mail comment post tweet reply sms notification issue review gist discussion"
)
