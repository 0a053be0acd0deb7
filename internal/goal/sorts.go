package goal

import (
	"path"
	"slices"
	"strings"
)

// sorts are the words for a sort of file. The first is the sort's own name.
var sorts = []string{
	"tests test test_suite specs test_cases 测试 測試 テスト 테스트 pruebas testes тесты тестов testy testów",
	"docs doc documentation markdown_files user_guide contributing_guide user_manual tutorial 文档 文檔 說明文件 ドキュメント 문서 documentación dokumentation документацию",
	"readme 自述文件",
	"changelog release_notes 更新日志 変更履歴",
	"config configs configuration settings 配置 設定檔 設定ファイル",
	"lockfile lockfiles lock_file lock_files",
	"migrations",
	"dockerfile dockerfiles",
	"makefile makefiles",
	"css stylesheet stylesheets",
	"frontend front-end front_end 前端 フロントエンド",
	"backend back-end back_end 后端 後端 バックエンド",
	"ci workflow workflows pipeline",
	"code source sources source_code codebase implementation production_code application_code app_code 程式 程序 代码 代碼 程式碼 源码 コード ソース 코드 código код",
	"dependencies dependency deps packages libraries 依赖 依賴 套件 依存 パッケージ",
	"database databases db 数据库 資料庫 データベース",
}

// ofSort reports whether a file, given in lower case from the project's root,
// is of the sort.
func ofSort(name, rel string) bool {
	base := path.Base(rel)
	ext := path.Ext(base)
	in := func(dirs ...string) bool {
		return slices.ContainsFunc(strings.Split(rel, "/"), func(part string) bool { return slices.Contains(dirs, part) })
	}
	switch name {
	case "tests":
		return in("test", "tests", "__tests__", "spec", "specs", "e2e", "testdata", "conftest.py") || strings.HasPrefix(base, "test_") ||
			slices.ContainsFunc([]string{"_test.", ".test.", ".spec.", "_spec.", "test.java", "tests.cs"}, func(s string) bool { return strings.Contains(base, s) })
	case "docs":
		return in("doc", "docs", "documentation", "readme", "changelog", "license", "mkdocs.yml") || slices.Contains([]string{".md", ".mdx", ".rst", ".adoc"}, ext)
	case "css":
		return hasWord(".css .scss .sass .less", ext)
	case "frontend":
		return in("frontend", "client", "web", "ui") || hasWord(".tsx .jsx .vue .svelte .css .scss .html", ext)
	case "backend":
		return !ofSort("frontend", rel) && (in("backend", "server", "api") || hasWord(".py .go .rb .java .rs .ex .php .cs .sql", ext))
	case "readme", "changelog", "dockerfile", "makefile":
		return strings.HasPrefix(base, name)
	case "config":
		return strings.Contains(rel, "config") || strings.HasPrefix(base, "settings.") || slices.Contains([]string{".toml", ".ini", ".cfg", ".conf", ".env"}, ext)
	case "lockfile":
		return ext == ".lock" || strings.Contains(base, "-lock.") || base == "go.sum"
	case "migrations":
		return in("migrations", "migrate", "alembic")
	case "ci":
		return in("workflows", ".circleci", ".ci", ".buildkite", ".gitlab-ci.yml", "jenkinsfile", ".travis.yml", "azure-pipelines.yml")
	case "code":
		return !ofSort("docs", rel) && !ofSort("tests", rel) && ext != ".txt" && ext != ".log"
	case "dependencies":
		return strings.HasPrefix(base, "requirements") || base == "go.mod" || ofSort("lockfile", rel)
	case "database":
		return strings.HasPrefix(ext, ".sqlite") || ext == ".db"
	}
	return false
}
