"""What differs between wikis: namespaces, link trails and the case of titles."""

import re
from dataclasses import dataclass

from elgraph.wiki.chinese import is_chinese
from elgraph.wiki.titles import MAX_TITLE_BYTES, TitleCase, clean_title


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


# Every wiki accepts the English namespaces. A dump lists no aliases, so the commonest are here too.
_EMBEDDING_NAMESPACES = _words("file image category 分类 分類 文件 档案 檔案 图像 圖像")
_OTHER_NAMESPACES = _words(
    """media special talk user user_talk project project_talk wikipedia wikipedia_talk file_talk image_talk
    mediawiki mediawiki_talk template template_talk help help_talk category_talk portal module draft
    wp wt mos cat 模板 维基百科 維基百科 帮助 幫助 用户 用戶 主题 主題 вп"""
)
_OTHER_PROJECTS = _words(
    """w wikt wiktionary n wikinews b wikibooks q wikiquote s wikisource oldwikisource species wikispecies
    v wikiversity voy wikivoyage d wikidata c commons m meta metawikimedia mw wmf foundation wikimedia phab
    bugzilla incubator outreach doi arxiv hdl rfc issn oeis iso639-3 imdbname imdbtitle google wikia
    iarchive gutenberg wikiasite wikicities wikilivres wikitravel"""
)
_LANGUAGES = _words(
    """aa ab ace ady af ak als alt am ami an ang ann anp ar arc ary arz as ast atj av avk awa ay az azb ba ban
    bar bat-smg bbc bcl bdr be be-tarask be-x-old bew bg bh bi bjn blk bm bn bo bpy br bs btm bug bxr ca
    cbk-zam cdo ce ceb ch cho chr chy ckb co cr crh cs csb cu cv cy da dag de dga din diq dsb dtp dty dv dz ee
    el eml en eo es et eu ext fa fat ff fi fiu-vro fj fo fon fr frp frr fur fy ga gag gan gcr gd gl glk gn gom
    gor got gpe gu guc gur guw gv ha hak haw he hi hif ho hr hsb ht hu hy hyw hz ia iba id ie ig igl ii ik ilo
    inh io is it iu ja jam jbo jv ka kaa kab kbd kbp kcg kg kge ki kj kk kl km kn knc ko koi kr krc ks ksh ku
    kus kv kw ky la lad lb lbe lez lfn lg li lij lld lmo ln lo lrc lt ltg lv lzh mad mai map-bms mdf mg mh mhr
    mi min mk ml mn mni mnw mo mos mr mrj ms mt mus mwl my myv mzn na nah nan nap nb nds nds-nl ne new ng nia
    nl nn no nov nqo nr nrm nso nup nv ny oc olo om or os pa pag pam pap pcd pcm pdc pfl pi pih pl pms pnb pnt
    ps pt pwn qu rm rmy rn ro roa-rup roa-tara rsk ru rue rw sa sah sat sc scn sco sd se sg sh shi shn si
    simple sk skr sl sm smn sn so sq sr srn ss st stq su sv sw syl szl szy ta tay tcy tdd te tet tg th ti tig
    tk tl tly tn to tokipona tpi tr trv ts tt tum tw ty tyv udm ug uk ur uz ve vec vep vi vls vo wa war wo wuu
    xal xh xmf yi yo yue za zea zgh zh zh-classical zh-cn zh-min-nan zh-tw zh-yue zu"""
)
_STEM = 7
_LANGUAGES_WITHOUT_TRAIL = _words("ja ko th lo km my bo dz")
_MEDIA_FILE = re.compile(r"\.(?i:jpe?g|png|svg|gif|tiff?|webp|og[gav]|webm|wav|mp3|mid|flac|pdf|djvu)$")
_PLAIN_TITLE = re.compile(r"[a-zA-Z0-9][ -\"'-9A-Za-z]{0,254}+(?<! )")
_NOT_IN_A_TITLE = re.compile(r"[\x00-\x1f<>\[\]{}|\ufffd]")


@dataclass(frozen=True)
class Site:
    """A wiki, as the head of its dump describes it. Namespace names are as `fold_prefix` gives them."""

    wiki: str
    language: str
    base_url: str
    namespaces: frozenset[str] = frozenset()
    embedding_namespaces: frozenset[str] = frozenset()
    case_sensitive: bool = False


def fold_prefix(prefix: str) -> str:
    """A namespace's or another wiki's name in lower case, where Python would give "İ" two dots."""
    return prefix.strip().replace("İ", "i").lower()


class LinkRules:
    """Tells links to articles from links to files, categories and other wikis."""

    def __init__(self, site: Site) -> None:
        self._this_wiki_prefixes = {"w", site.language} if site.wiki == f"{site.language}wiki" else {"w"}
        self._hidden = (
            _EMBEDDING_NAMESPACES | site.embedding_namespaces | _LANGUAGES
        ) - self._this_wiki_prefixes
        self._foreign = self._hidden | site.namespaces | _OTHER_NAMESPACES | _OTHER_PROJECTS
        self._stems = tuple(name[:_STEM] for name in site.embedding_namespaces if len(name) > _STEM)
        self._case = TitleCase(site.language, site.case_sensitive)
        self.trail = _trail(site.language)

    def is_hidden(self, target: str) -> bool:
        """Whether a link embeds a file, or names a category or translation, instead of showing text."""
        prefix = fold_prefix(target.partition(":")[0])
        return bool(prefix) and (prefix in self._hidden or self._is_alias(prefix, target.rstrip()))

    def category(self, hidden_target: str) -> str:
        """The category that a hidden link names, or "" for a file or a translation."""
        prefix, _, name = hidden_target.partition(":")
        is_other = prefix.strip().lower() in _LANGUAGES or _MEDIA_FILE.search(name.rstrip())
        return "" if is_other else name.replace("_", " ").strip()[:MAX_TITLE_BYTES]

    def _is_alias(self, prefix: str, target: str) -> bool:
        """An unlisted name of the file or category namespace: "Bild:A.jpg", "Kategorija" for "Kategoreja"."""
        return (prefix.isalpha() and prefix.startswith(self._stems)) or bool(_MEDIA_FILE.search(target))

    def article(self, target: str) -> str:
        """The title of the article that a link leads to, or "" if it leads elsewhere."""
        # Most links need no more than this.
        if _PLAIN_TITLE.fullmatch(target) and "  " not in target:
            return self._case.apply(target)
        title = clean_title(target)
        if len(title.encode()) > MAX_TITLE_BYTES or _NOT_IN_A_TITLE.search(title):
            return ""
        while ":" in title:
            prefix, _, rest = title.partition(":")
            prefix = fold_prefix(prefix)
            if prefix not in self._this_wiki_prefixes:
                is_foreign = prefix in self._foreign or self._is_alias(prefix, title)
                return "" if is_foreign else self._case.apply(title)
            title = clean_title(rest)
        return self._case.apply(title)


def _trail(language: str) -> str:
    """The pattern of the letters after `]]` that join a link's anchor."""
    if is_chinese(language) or language in _LANGUAGES_WITHOUT_TRAIL:
        return ""
    if language in ("en", "simple"):
        return "[a-z]*"
    return r"(?:[^\W\d_A-Z]|[\u0900-\u0963\u0980-\u0dff])*+"
