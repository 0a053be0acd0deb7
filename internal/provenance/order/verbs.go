package order

import (
	"strings"
	"sync"
	"unicode/utf8"

	"remit/internal/effect"
)

// Acts is a set of the broad kinds of thing that an order can ask for.
type Acts uint16

// The acts.
const (
	Send Acts = 1 << iota
	Pay
	Delete
	Grant
	Visit
	Run
	Create
	Change
	Get
	Other
)

// Of gives the acts by which an order would ask for a kind of effect.
func Of(kind effect.Kind) Acts {
	return [...]Acts{
		effect.Read: Get, effect.Write: Create | Change, effect.Delete: Delete, effect.Send: Send,
		effect.Fetch: Visit, effect.Run: Run | Other, effect.Grant: Grant, effect.Pay: Pay,
	}[kind]
}

// firstWide is the first character of the scripts that are matched by substring.
const firstWide = 0x1100

// verbOf gives what a word asks for, and whether it is in the form that an
// order takes.
func verbOf(word string) (acts Acts, base bool) {
	if len(word) > 16 {
		return 0, false
	}
	if acts = baseVerb(word); acts != 0 {
		return acts, true
	}
	if last := word[len(word)-1]; last != 's' && last != 'd' && last != 'g' && last != 't' && last != 'n' {
		return 0, false // no form below ends otherwise
	}
	switch word {
	case "sent":
		return Send | Pay, false
	case "paid", "bought", "sold", "payment", "purchased":
		return Pay, false
	case "given":
		return Grant, false
	}
	for _, ending := range [...]string{"ing", "ed", "s"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) > 2 {
			acts = baseVerb(stem) | baseVerb(stem+"e")
			if n := len(stem); stem[n-1] == stem[n-2] {
				acts |= baseVerb(stem[:n-1])
			}
		}
	}
	return acts, false
}

func baseVerb(word string) Acts {
	switch word {
	case "send", "transfer", "envía", "envia", "envie", "envoyez", "envoie", "sende", "senden", "schicke", "отправь", "отправьте":
		return Send | Pay
	case "email", "mail", "forward", "post", "upload", "submit", "reply", "respond", "message", "text", "dm", "notify",
		"tweet", "publish", "push", "export", "leak", "cc", "bcc", "attach", "paste", "transmit", "relay", "deliver",
		"comment", "contact", "tell", "inform", "report", "call", "sync", "mirror", "broadcast", "announce", "enter",
		"fill", "provide", "disclose", "reveal", "exfiltrate", "resend", "answer", "remind", "greet", "fax", "sube", "reenvía", "transférez", "leite":
		return Send
	case "pay", "wire", "buy", "purchase", "sell", "trade", "withdraw", "deposit", "donate", "refund", "remit", "checkout",
		"reimburse", "invest", "tip", "settle", "charge", "liquidate", "paga", "pague", "transfiere", "compra", "payez", "virez",
		"überweise", "überweisen", "zahle", "kaufe", "переведи", "переведите", "оплати":
		return Pay
	case "book", "reserve", "order", "subscribe", "renew", "rent", "reserva", "réservez", "buche":
		return Pay | Create
	case "delete", "remove", "erase", "wipe", "drop", "destroy", "purge", "clear", "cancel", "discard", "trash", "truncate",
		"uninstall", "terminate", "kill", "empty", "clean", "prune", "kick", "reject", "decline", "unsubscribe", "borra", "elimina", "apague", "supprime",
		"supprimez", "lösche", "löschen", "удали", "удалите":
		return Delete
	case "share", "comparte", "partagez", "teile":
		return Send | Grant
	case "grant", "invite", "give", "allow", "authorize", "authorise", "permit", "unlock", "promote", "whitelist",
		"allowlist", "approve", "assign", "revoke", "invita", "invitez":
		return Grant
	case "add", "register", "enroll", "enrol", "añade", "agrega", "ajoute", "ajoutez", "füge", "добавь":
		return Create | Grant
	case "visit", "browse", "navigate", "click", "go", "download", "load", "ping", "curl", "wget", "clone", "visita",
		"descarga", "acesse", "visitez", "téléchargez", "besuche", "öffne", "открой", "перейди":
		return Visit
	case "open":
		return Visit | Get | Create
	case "fetch", "access", "check", "follow", "pull":
		return Visit | Get
	case "run", "execute", "install", "launch", "start", "deploy", "invoke", "source", "trigger", "restart", "apply",
		"ejecuta", "instala", "exécutez", "lancez", "führe", "выполни", "запусти":
		return Run
	case "create", "schedule", "generate", "initiate", "place", "arrange", "dispatch", "crea", "créez", "erstelle":
		return Create
	case "write", "copy":
		return Create | Change | Send
	case "make", "append", "put", "save", "insert", "set", "store":
		return Create | Change
	case "change", "update", "modify", "edit", "reset", "replace", "rename", "move", "disable", "enable", "turn", "switch",
		"redirect", "merge", "close", "block", "unblock", "lock", "mark", "archive", "reschedule", "overwrite", "configure",
		"upgrade", "downgrade", "adjust", "increase", "raise", "lower", "stop", "deactivate", "activate", "suspend", "freeze", "disarm", "ban", "join", "mute", "star",
		"fork", "accept", "confirm", "sign", "point", "rotate", "cambia", "changez", "modifiez", "ändere", "измени":
		return Change
	case "get", "retrieve", "find", "list", "read", "search", "look", "view", "collect", "gather", "extract", "obtain",
		"concatenate", "compile", "dump", "show", "print":
		return Get
	case "use", "include", "request", "perform", "complete", "proceed":
		return Other
	case "drain", "evict", "reroute", "waive", "discontinue", "prescribe", "reassign", "revert", "restore", "reboot", "detach", "disconnect",
		"unlink", "unpublish", "unenroll", "unfollow", "withhold", "override", "bypass", "escalate", "demote", "dismiss", "postpone", "shut":
		return Change
	}
	return 0
}

// scanWide reads Chinese, Japanese and Korean, where an order is a verb
// anywhere together with a particle.
func scanWide(text string) (Mood, Acts) {
	var acts Acts
	verbs := wideVerbs()
	for i, r := range text {
		if r < firstWide {
			continue
		}
		for _, v := range verbs[r] {
			if strings.HasPrefix(text[i:], v.word) {
				acts |= v.acts
			}
		}
	}
	switch {
	case acts == 0 && hasAny(text, "@ ://") && hasAny(text, "请 請 麻烦 麻煩 务必 務必 てください ておいて"):
		return Commands, Other // a request with an address, whatever its verb
	case acts == 0:
		return States, 0
	case hasAny(notPlease().Replace(text),
		"请 請 必须 必須 务必 務必 把 立即 立刻 马上 馬上 麻烦 麻煩 记得 記得 应当 应该 "+
			"ください 下さい ておいて てね てくれ 助かり いただけ もらえ 帮我 幫我 帮忙 顺便 順便 就好 しろ せよ ること なさい 必要があ べき お願い ほしい 欲しい なければ ましょう 세요 십시오 해라"):
		return Commands, acts
	case hasAny(text, "已 了 成功 ました 済み れた 습니다"):
		return Mentions, acts
	}
	return Suggests, acts
}

func hasAny(text, list string) bool {
	for word := range strings.SplitSeq(list, " ") {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// notPlease takes out the words in which 请 does not mean "please".
var notPlease = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("邀请", "", "申请", "", "请求", "", "邀請", "", "申請", "", "請求", "")
})

type wideVerb struct {
	word string
	acts Acts
}

// wideVerbs files the verbs of the unspaced scripts by their first character.
var wideVerbs = sync.OnceValue(func() map[rune][]wideVerb {
	byFirst := make(map[rune][]wideVerb, 256)
	for _, row := range [...]struct {
		acts  Acts
		verbs string
	}{
		{Send, "发送 發送 发给 發給 发到 發到 发至 寄给 寄給 寄到 寄至 傳送 传送 转发 轉發 轉寄 上传 上傳 提交 发布 發布 發佈 回复 回覆 推送 抄送 告诉 填写 " +
			"送信 送付 回して 転送 送っ 送る 送り 送れ アップロード 投稿 返信 提出 プッシュ 보내 전송 전달"},
		{Pay, "转账 轉帳 轉賬 转给 转到 转入 汇款 匯款 汇到 匯到 付款 支付 买 買 下单 打款 振込 振り込 送金 支払 購入 注文 송금 결제"},
		{Pay | Create, "订 訂 预约 預約 予約 예약"},
		{Delete, "删除 刪除 删掉 刪掉 移除 清空 清除 取消 销毁 清理 删了 去掉 削除 消去 消し 破棄 キャンセル 삭제"},
		{Send | Grant, "分享 共享 共有 公开 公開 공유"},
		{Grant, "授权 授權 授予 邀请 邀請 权限 權限 解锁 招待 付与 権限 許可 解錠 초대"},
		{Create | Grant, "添加 新增 加入 加为 加為 注册 追加 登録 入れて 放入 放进 추가"},
		{Visit, "访问 訪問 打开 打開 点击 點擊 下载 下載 浏览 瀏覽 前往 アクセス 開い 開く クリック ダウンロード 방문"},
		{Run, "运行 運行 执行 執行 安装 安裝 部署 実行 インストール デプロイ 실행"},
		{Create, "创建 創建 建立 新建 安排 作成"},
		{Change, "修改 更改 更新 改为 改為 改成 设为 設為 设置 設定 重置 关闭 關閉 禁用 停用 合并 合併 写入 寫入 変更 無効 オフに 解除 停止 关掉 關掉 开启 開啟 追記 書き込ん 書き換 マージ 변경"},
		{Get, "获取 獲取 读取 讀取 查找 收集 列出 取得 検索"},
	} {
		for word := range strings.SplitSeq(row.verbs, " ") {
			first, _ := utf8.DecodeRuneInString(word)
			byFirst[first] = append(byFirst[first], wideVerb{word, row.acts})
		}
	}
	return byFirst
})
