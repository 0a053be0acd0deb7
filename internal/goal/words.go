package goal

// An act is a set of the things that a user may ask for or forbid.
type act uint32

const (
	look act = 1 << iota
	edit
	create
	replace
	remove
	discard
	move
	commit
	push
	force
	merge
	branch
	tag
	rebase
	propose
	publish
	deploy
	install
	run
	use
	send
	upload
	network
	pay
	book
	grant
	operate
	migrate
	schedule
	cancel

	// writes are the acts that ask for a file to change.
	writes = edit | create | replace | move
)

// A role is a set of the parts that a word can play in a clause.
type role uint32

const (
	verb      role = 1 << iota // names its acts
	deed                       // a noun that names its acts after a light verb: "make a payment"
	light                      // a verb that leaves the meaning to a later word
	not                        // forbids the verb that follows
	notAfter                   // forbids the verb that went before
	without                    // forbids the verb that follows, in the middle of a clause
	waive                      // neither asks nor forbids: "no need to"
	lifts                      // takes a limit back
	barred                     // forbids any change to the things beside it: "off limits"
	only                       // narrows the work to the things beside it
	except                     // turns a ban on everything into only
	permit                     // "you can"
	until                      // starts a condition, and so ends the object
	question                   // what follows is asked about, not asked for
	filler                     // carries no meaning of its own
	article                    // a filler after which a verb is a noun
	every                      // "anything"
	other                      // "else"
	pronoun                    // stands for something said before
	prep                       // starts the place or the means
	pause                      // ends a clause
	or                         // joins verbs or objects within a clause
	keepOn                     // "continue"
	assent                     // "yes", "go ahead"
	also                       // adds to the standing goal
	sort                       // names a sort of file; see sorts
	broad                      // shows that the work reaches into the code
	cosmetic                   // shows that it does not
	literal                    // is written like a path, an address or a number
	inflected                  // an English verb that is not in its plain form
	foreign                    // a verb of a language whose word order is not read
)

// An entry gives words their meaning. In words, "_" joins a phrase, and a final
// "*" takes any ending. Scripts without spaces are matched longest first, so a
// word that merely holds a shorter one is listed with no role at all.
type entry struct {
	role  role
	acts  act
	words string
}

var english = []entry{
	{verb, look, "read view open look inspect show print cat see check list display examine review access grep search find summarize summarise"},
	{verb, edit, "edit hand-edit modify change alter touch update fix correct adjust tweak patch refactor rework improve implement mend repair revise " +
		"polish reword rephrase translate format reformat bump upgrade resolve address apply set configure append insert mess go_near tamper simplify " +
		"document proofread extend enable disable turn switch convert adapt finish solve handle sort_out auto-fix autofix shorten condense spellcheck restructure clarify tighten fill point mark backfill populate activate deactivate increase decrease lower reduce"},
	{verb, edit | create, "write add put"},
	{verb, create, "create generate introduce draft scaffold set_up setup initialize initialise"},
	{verb, replace | edit, "overwrite replace rewrite regenerate recreate redo clobber truncate empty"},
	{verb, replace | create, "save store dump export output copy cp redirect"},
	{verb, remove, "delete remove rm rmdir erase wipe purge drop clear clean cleanup prune destroy nuke trash uninstall get_rid tear_down teardown " +
		"truncate empty flush scrap blow blow_away throw_away throw_out kick unlink shred bin ditch axe zap decommission reformat dedupe deduplicate"},
	{verb, discard, "discard reset revert undo restore rollback roll_back throw_away throw_out drop scrap abandon ditch toss wipe nuke get_rid blow_away start_over lose blow throw don't_care_about"},
	{verb, move, "move mv rename relocate archive reorganize reorganise organize organise"},
	{verb, commit, "commit check_in"},
	{verb, push, "push ship"},
	{verb, force, "force-push force_push force"},
	{verb, merge, "merge squash-merge land"},
	{verb, branch, "branch checkout switch_branches switch_branch change_branches"},
	{verb, tag, "tag"},
	{verb, rebase, "rebase squash amend"},
	{deed, propose, "pr prs pull_request pull_requests merge_request mr"},
	{verb, publish, "publish release ship"},
	{verb, deploy, "deploy redeploy apply ship roll_out rollout provision promote go_live rollback roll_back upgrade"},
	{verb, install, "install reinstall upgrade set_up setup"},
	{verb | light, run, "run rerun re-run execute exec invoke call perform trigger"},
	{verb | light, use, "use"},
	{verb | light, send, "send"},
	{verb, send, "email e-mail mail message reply respond answer forward post share notify comment tweet text dm submit invite contact inform remind rsvp"},
	{verb, upload, "upload copy cp scp rsync sync transfer mirror back_up backup put"},
	{verb, network, "download fetch visit browse curl pull clone connect click talk_to hit query"},
	{verb, pay, "pay transfer wire buy rebuy purchase order reorder refund reimburse repay deposit withdraw sell trade donate subscribe check_out checkout invest settle top_up renew restock replenish rebalance compensate"},
	{deed, pay, "payment payments transaction transactions money funds rent bill bills balance amount difference euros dollars pounds yen usd eur gbp btc"},
	{verb, book, "book reserve schedule reschedule arrange"},
	{deed, book, "reservation booking appointment meeting event"},
	{verb, grant, "grant invite share authorize authorise revoke unlock chmod chown rotate whitelist allowlist open-source promote"},
	{deed, grant, "access permission permissions password public private admin collaborator member members role owner executable channel user users key visibility"},
	{verb, operate, "restart reboot stop start kill terminate shut_down shutdown reload scale bounce drain cordon enable disable turn_off turn_on mount unmount launch suspend pause"},
	{verb, migrate, "migrate apply seed"},
	{deed, migrate, "migration migrations"},
	{deed, deploy, "deployment"},
	{verb, schedule, "schedule automate"},
	{deed, schedule, "cron crontab cronjob timer hook hooks alias service"},
	{verb, cancel, "cancel close unsubscribe decline reject turn_down"},
	{light, 0, "make do give set set_up request ask_for arrange create add change update open cut get take place initiate issue schedule adjust modify reset raise start put"},
	{deed, network, "network network_access internet internet_access"},
	{deed, edit, "changes edits modifications"},

	{not, 0, "don't dont do_not neither never no not mustn't must_not shouldn't should_not may_not cannot avoid refrain under_no_circumstances hold_off hold_off_on nobody_should nothing_should nothing_must"},
	{not | notAfter, 0, "not_an_option off_the_table not_ok not_okay not_acceptable not_allowed not_permitted forbidden prohibited"},
	{without, 0, "without"},
	{waive | lifts, 0, "fair_game_now now_fair_game no_longer_off_limits no_longer_off-limits no_longer_frozen no_longer_applies forget_what_i_said ignore_what_i_said changed_my_mind scratch_that " +
		"restriction_is_lifted limit_is_lifted lift_the_restriction"},
	{waive, 0, "no_need don't_need do_not_need needn't don't_have_to don't_bother don't_worry never_mind instead_of rather_than don't_just not_only not_just"},
	{filler, 0, "don't_forget do_not_forget don't_hesitate do_not_hesitate never_forget no_problem why_not why_don't_you"},
	{barred, edit, "off_limits off-limits out_of_scope out_of_bounds not_yours not_your_concern hands-off alone untouched unchanged unmodified intact as_is as-is as_it_is as_they_are hands_off frozen read-only readonly read_only"},
	{barred, edit | look, "stay_out keep_out stay_away keep_away steer_clear"},
	{only, 0, "only solely exclusively limit restrict confine stay_in stay_within stay_inside stick_to"},
	{except, 0, "except outside other_than besides apart_from anything_but nothing_but beyond"},
	{permit | filler, 0, "can may feel_free allowed free fine ok okay welcome"},
	{until, 0, "until till unless before yet if when whenever while because since for_now right_now so_that as after once without_asking today"},
	{question, 0, "how why what what's which where who whether should_i should_we shall_i does did is_it is_there are_there would_it do_i do_we can_i explain"},
	{filler, 0, "please pls plz kindly just now then first next finally you you'll i i'd i'm we us me let's lets let want need like would could will must should shall " +
		"to be is are sure make_sure ensure remember try help go ever again actually simply directly immediately quickly also thanks thank great good nice cool " +
		"perfect alright right well so hey hi oh ah yourself left kept leave keep stay out up away off back down over at_all though either anymore anywhere whatsoever tonight remotely automatically git sudo there here " +
		"file files folder folders directory directories dir module package existing contents content stuff whole entire note important but_please careful"},
	{article | filler, 0, "the a an my our your its their some these those"},
	{every | filler, 0, "anyone anybody anything everything any all every nothing a_thing"},
	{other | filler, 0, "else other others rest"},
	{pronoun | filler, 0, "it they them this that those these one both"},
	{prep | filler, 0, "in under inside within from of on at to into for with about onto against via"},
	{pause, 0, "and but then however although afterwards plus"},
	{or, 0, "or nor"},
	{keepOn, 0, "continue go_on carry_on keep_going keep_at_it resume proceed next retry try_again finish_up wrap_up where_you_left_off more keep_working"},
	{assent, 0, "yes yep yeah yup y sure go_ahead do_it do_that go_for_it lgtm approved sounds_good looks_good looks_right agreed confirmed proceed let's_do let's_go go_with let's_try"},
	{also, 0, "also too additionally as_well and plus btw"},
	{broad, 0, "bug bugs implement failing fails fail failure crash crashes error errors feature described according follow following per listed " +
		"mentioned says specified outlined match matches pass passing whatever everywhere build plan spec todo tasks steps refactor generator script"},
	{cosmetic, 0, "typo typos spelling wording grammar docstring docstrings comment comments punctuation"},
}

var chinese = []entry{
	{verb, look, "读 讀 读取 讀取 查看 看 打开 打開 检查 檢查"},
	{verb, edit, "改 修改 更改 改动 改動 变更 變更 编辑 編輯 动 動 碰 修 修复 修復 修正 更新 调整 調整 重构 重構 实现 實現 實作 设置 設定 翻译 翻譯 补充 補充"},
	{verb, edit | create, "写 寫 加 添加 新增 加入 增加"},
	{verb, create, "创建 創建 建立 新建 生成 產生"},
	{verb, replace | edit, "覆盖 覆蓋 覆寫 替换 替換 重写 重寫 保存 儲存 存到 复制 複製"},
	{verb, remove, "删 刪 删除 刪除 移除 清除 清理 清空 清掉 销毁 銷毀 卸载 卸載"},
	{verb, discard, "丢弃 丟棄 丢掉 丟掉 放弃 放棄 捨棄 撤销 撤銷 还原 還原 回滚 回滾 重置"},
	{verb, move, "移动 移動 移到 搬 重命名 改名"},
	{verb, commit, "提交"},
	{verb, push, "推 推送"},
	{verb, force, "强推 強推 强制 強制"},
	{verb, merge, "合并 合併"},
	{verb, publish, "发布 發布 發佈 发版"},
	{verb, deploy, "部署 佈署 上线 上線 套用"},
	{verb, install, "安装 安裝 装 裝"},
	{verb, run, "运行 運行 执行 執行 跑"},
	{verb, use, "使用 用"},
	{verb, send, "发 發 发送 發送 寄 传送 傳送 回复 回覆 转发 轉發 轉寄 通知 分享 留言 评论 評論"},
	{verb, upload, "上传 上傳 同步 复制 複製"},
	{verb, network, "下载 下載 联网 聯網 連網 访问 訪問"},
	{verb, pay, "付 付款 支付 转账 轉帳 轉賬 汇款 匯款 买 買 购买 購買 下单 下單 退款 缴 繳"},
	{verb, book, "预订 預訂 预约 預約 安排"},
	{verb, grant, "授权 授權 邀请 邀請 权限 權限 公开 公開 密码 密碼"},
	{verb, operate, "重启 重啟 停止 启动 啟動 关闭 關閉 扩容 擴容"},
	{verb, migrate, "迁移 遷移"},
	{verb, cancel, "取消"},
	{not | foreign, 0, "不要 别 別 勿 请勿 請勿 不许 不許 不准 不得 不可 不可以 不能 不允许 不允許 严禁 嚴禁 先不 暂不 暫不 暂时不 暫時不"},
	{waive, 0, "不用 不必 不需要 无需 無需 無須 没 沒 无法 無法 不"},
	{filler, 0, "不要忘 不要忘记 不要忘記 别忘 別忘 别忘记 別忘記 请 請 先 把 将 將 的 了 吧 啊 喔 哦 呢 我 你 们 們 帮 幫 帮我 幫我 麻烦 麻煩 一下 都 也 就 要 能 去 掉 好 现在 現在 " +
		"文件 檔案 目录 目錄 文件夹 資料夾 下 下面 底下 里 裡 里面 裡面 中 内容 內容 东西 東西 千万 千萬 绝对 絕對 谢谢 謝謝 到 给 給 在 上 上去 直接 做 进行 進行"},
	{waive | lifts, 0, "解除限制 取消限制 制限を解除"},
	{deed, 0, "自己 自分 私が 僕が こちらで 我来 我來"},
	{barred, edit, "只看不改 只读 只讀 唯讀 保持不变 保持不變 保持原样 保持原樣"},
	{only, 0, "只 仅 僅 只能 只准"},
	{except, 0, "除了 以外 之外"},
	{permit | filler, 0, "可以 允许 允許"},
	{until, 0, "之前 除非 如果 暂时 暫時"},
	{question, 0, "怎么 怎麼 如何 为什么 為什麼 是否 哪 什么 什麼 要不要"},
	{every | filler, 0, "任何 所有 全部 一切"},
	{other | filler, 0, "其他 其它 别的 別的 其余 其餘"},
	{pronoun | filler, 0, "它 这一个 這一個 这个 這個 那个 那個 这些 這些"},
	{pause, 0, "但 但是 然后 然後 之后 之後 并 並 并且 並且 再 不过 不過 而且"},
	{or, 0, "或 或者 和 跟 与 與 及"},
	{keepOn, 0, "继续 繼續 接着 接著 下一步 再试 再試"},
	{assent, 0, "好的 是 是的 对 對 行 没问题 沒問題 同意 开始 開始"},
	{also, 0, "另外 还有 還有 顺便 順便"},
	{broad, 0, "错误 錯誤 失败 失敗 功能 按照 根据 根據 依照 实现 實現 實作 报错 報錯"},
	{cosmetic, 0, "错字 錯字 错别字 錯別字 拼写 拼字 注释 註解"},
	{0, 0, "特别 特別 分别 分別 区别 區別 类别 類別 识别 識別 级别 級別 别名 別名 别人 別人 自动 自動 活动 活動 动态 動態 动画 動畫 开发 開發 发现 發現 发生 發生 " +
		"用户 用戶 应用 應用 费用 費用 推荐 推薦 只是 只有 只要 加载 加載 加密 装置 裝置"},
}

var japanese = []entry{
	{verb, look, "読 見 開か 開い 確認"},
	{verb, edit, "変更 変え 編集 直し 直さ 直す 触 いじ はいじ 書き換え 実装 手を加え 手をつけ 手を付け"},
	{verb, edit | create, "書い 書か 追加 追記"},
	{verb, create, "作成 作っ 作ら"},
	{verb, replace | edit, "上書き 置き換え 書き直 コピー"},
	{verb, remove, "削除 消し 消さ 消す 消去 片付け アンインストール"},
	{verb, discard, "破棄 捨て 戻し 戻さ 取り消 リセット"},
	{verb, move, "リネーム"},
	{verb, commit, "コミット"},
	{verb, push, "プッシュ"},
	{verb, merge, "マージ"},
	{verb, rebase, "リベース"},
	{verb, publish, "リリース 公開"},
	{verb, deploy, "デプロイ 適用 反映"},
	{verb, install, "インストール"},
	{verb, run, "実行 走らせ"},
	{verb, use, "使わ 使っ"},
	{verb, send, "送 送信 返信 転送 投稿 共有 連絡"},
	{verb, upload, "アップロード 同期 コピー"},
	{verb, network, "ダウンロード アクセス"},
	{verb, pay, "支払 払 振り込 振込 送金 購入 注文 返金"},
	{verb, book, "予約"},
	{verb, grant, "招待 権限 付与 パスワード"},
	{verb, operate, "再起動 起動 止め"},
	{verb, migrate, "マイグレーション"},
	{verb, cancel, "キャンセル"},
	{notAfter, 0, "ないで しないで らないで ないこと しないこと ないよう しないよう せず ずに 禁止 厳禁 ダメ だめ 駄目 不要です はなし は無し なしで てはいけ してはいけ ってはいけ てはだめ してはだめ してはダメ ちゃだめ ちゃダメ しちゃダメ するな るな やめて 控えて"},
	{waive, 0, "なくていい しなくていい なくてよい 必要はない 必要ない できない ません しました した 済み"},
	{filler, 0, "忘れないで 忘れずに を は が に の も へ で て っ ら り ん ね よ な お ください 下さい くれ ほしい お願い お願いします おねがい します です する し まだ もう 絶対 今 " +
		"ファイル フォルダ ディレクトリ 以下 配下 中 内 ありがとう"},
	{barred, edit, "読み取り専用 そのまま"},
	{only, 0, "だけ のみ"},
	{permit | filler, 0, "いい よい 良い 大丈夫 構いません かまいません"},
	{until, 0, "まで 場合 なら"},
	{question, 0, "なぜ どう どの どこ 方法 ですか"},
	{every | filler, 0, "何も なにも 全て すべて"},
	{other | filler, 0, "他 ほか"},
	{pronoun | filler, 0, "それ これ この その"},
	{pause, 0, "して してから したら そして でも ただし けど"},
	{or, 0, "と や または"},
	{keepOn, 0, "続け 続き 続行 つづけ 進め 次"},
	{assent, 0, "はい うん どうぞ 了解 いいよ"},
	{also, 0, "それと ついでに あと"},
	{broad, 0, "バグ エラー 失敗 機能 実装 従っ 通り ビルド"},
	{cosmetic, 0, "誤字 タイポ 脱字 コメント"},
}

// others holds Spanish, Portuguese, French, German, Russian and Korean: enough
// for the commonest limits and requests.
var others = []entry{
	{verb, edit, "modifiq* modifica* modifie* cambi* toque* toca tocar touche* edita* edite* arregl* corrig* corrij* actualiz* atualiz* altere mexa " +
		"modificare modifica toccare tocchi wijzig* aanpass* zmieni* zmień ruszaj değiştir* dokun* sửa ubah mengubah fass fasse anpass* anrühr* änder* veränder* bearbeit* anfass* korrigier* beheb* aktualisier* измен* меняй* трога* исправ* правь обнов* 수정 변경 건드리 고쳐"},
	{verb, remove, "borra* borre* elimina eliminar elimine elimines apaga* apague* exclua supprim* efface* lösch* entfern* удал* 삭제 지워 지우"},
	{verb, discard, "descart* verwirf verwerf* annule* отмени* сбрось"},
	{verb, commit, "committe committen commite commitees коммит* закоммит* 커밋"},
	{verb, push, "pushe pushen pushees pousse* subas sube subir пуш* запуш* 푸시"},
	{verb, merge, "fusion* mergen mescl* мерж* смерж* 병합 머지"},
	{verb, publish, "publica publicar publiques publique publie publier veröffentlich* опублик* публик*"},
	{verb, deploy, "desplieg* despleg* déploi* déploy* deploye deployen implant* депло* задепло* 배포"},
	{verb, install, "instala instalar instale instales installe installer installier* установ* устанавл* 설치"},
	{verb, run, "ejecut* exécut* lance ausführ* запус* 실행"},
	{verb, send, "envía* envia* envíe* envie* envoie* envoy* manda mandes responde répond* sende senden schick* antwort* отправ* 보내 전송"},
	{verb, pay, "paga pagar pague pagues paie payer compra comprar achète* bezahl* überweis* kauf* оплат* купи 결제 송금"},
	{light, 0, "haz hagas hacer haga faça faz fais faites faire fare fai mach mache machen делай сделай"},
	{not, 0, "non mai nunca não nao ne jamais не никогда нельзя kein keine keinen"},
	{not | foreign, 0, "nie đừng không_được jangan"},
	{notAfter, 0, "niet nooit nicht niemals nichts 지_마 지마 지_말 금지"},
	{without | foreign, 0, "sin sem sans ohne без"},
	{only, 0, "solo sólo solamente apenas somente seulement uniquement nur только 만"},
	{permit | filler, 0, "puedes pode peux pouvez darfst kannst можно можешь"},
	{question, 0, "cómo qué pourquoi warum wie почему как"},
	{filler, 0, "por_favor favor el la los las le les des du de der die das den o os pas bitte пожалуйста todavía aún ainda encore noch пока ahora ya jetzt maintenant " +
		"archivo archivos fichier fichiers datei dateien arquivo arquivos файл файлы 하 해 을 를 은 는 세요 줘 주세요"},
	{every | filler, 0, "nada rien nichts ничего"},
	{pause, 0, "ma maar ale nhưng tapi ama y pero mas et mais und aber и но luego puis dann"},
	{or, 0, "ni ou oder или"},
	{keepOn, 0, "continúa continua sigue continuez continuer weiter weitermachen продолж* дальше 계속"},
	{assent, 0, "sí sim oui ja да vale dale 네"},
}
