"""What is known about search logs and their exports, as tables. Names are parted by spaces, and the best is first."""

USUAL_NAMES = {
    "query": """
        user_query search_term query_text search_query query search_terms search_keyword search_phrase search_string
        search_text searched_for original_query organic_google_search_query internal_search_term internal_search_terms
        site_search_term internal_search_keyword customer_search_term q term keyword search phrase queries top_queries
        terms keywords search_queries
        consultas_principales consultas_más_frecuentes principais_consultas top_consultas consulta consultas
        término_de_búsqueda termo_de_pesquisa palabra_clave häufigste_suchanfragen suchanfrage suchanfragen suchbegriff
        requêtes_les_plus_fréquentes requête requêtes terme_de_recherche mot_clé query_più_frequenti query_principali
        termine_di_ricerca parola_chiave meest_uitgevoerde_zoekopdrachten populairste_zoekopdrachten zoekopdracht
        zoekterm najczęstsze_zapytania zapytanie wyszukiwane_hasło vanligaste_sökfrågorna sökfråga sökord
        en_çok_yapılan_sorgular sorgu arama_terimi nejčastější_dotazy dotaz kueri_teratas популярные_запросы запрос
        поисковый_запрос поисковая_фраза
        上位のクエリ クエリ 検索キーワード 검색어 인기_검색어 热门查询 熱門查詢 搜索字词 text""",
    "user": """
        anon_id client_id user_pseudo_id visitor_id user_token user_id user uid user_name customer_id cookie_id cookie
        device_id session_id session visitor client ip ip_address client_ip remote_addr c_ip""",
    "time": """
        timestamp query_time event_timestamp event_time date_time time ts created_at searched_at search_time
        time_local time_iso8601 timestamp_ms timestamp_utc time_utc unix_time epoch""",
    "date": "date query_date search_date day",
    "count": """
        count searches search_count query_count total_unique_searches unique_searches total_searches number_of_searches
        num_searches frequency freq event_count sessions total_sessions search_volume avg_monthly_searches volume
        impressions organic_google_search_impressions impr occurrences instances doc_count visits weight cnt n
        búsquedas recherches suchen suchvorgänge ricerche pesquisas anzahl número_de_eventos ereignisanzahl
        nombre_d_événements conteggio_eventi contagem_de_eventos impresiones impressões impressionen impressioni
        vertoningen weergaven wyświetlenia exponeringar gösterimler zobrazení tayangan показы
        表示回数 イベント数 노출수 노출 展示 展示次数 曝光""",
    "query_id": "query_id qid",
    "url": """
        request_uri request_url cs_uri_query query_params request url uri page page_path page_location path
        page_path_query_string http_request.request_url""",
}

# A table that has all the columns on the left has roles under the names on the right, which elsewhere mean other
# things. Beside the roles above there are `body`, JSON that holds the query; `action`, set in a row that is not a
# search; and `bulk`, set in a row that is no record at all.
EXPORTS = {
    "search_query results": {"count": "hits uses number_of_uses"},  # Magento
    "query_text num_results": {"count": "popularity"},  # Magento's own table
    "label searches": {"query": "label"},  # Matomo
    "label visits": {"query": "label"},
    "label nb_visits": {"query": "label", "count": "nb_visits"},  # Matomo's API
    "occurrences": {"query": "_"},  # Adobe leaves the first column without a name.
    "instances": {"query": "_"},
    "keys impressions ctr": {"query": "keys"},  # Search Console's API
    "event_params user_pseudo_id": {"body": "event_params"},  # Google Analytics in BigQuery
    "key doc_count": {"query": "key"},  # Elasticsearch's buckets
    "elasticsearch.slowlog.source": {"body": "elasticsearch.slowlog.source"},
    "took_millis source": {"body": "source"},
    "index._index": {"bulk": "index._index", "action": "action_name"},  # OpenSearch's User Behavior Insights
    "action_name": {"action": "action_name"},  # Its events repeat the query that they followed.
}

_ANY, _COUNT, _URL = r"(?s).*", r"\d[\d,. ']*", r"(\w+://.*)?"
_TIME = r"\d{9,19}(\.\d+)?|[\w ,./:-]{6,30}\d:\d\d[\w :.,+-]{0,20}|\d{4}-\d\d-\d\d"
HEADERLESS_TABLES = (
    {"user": _ANY, "time": _TIME, "query": _ANY},  # Excite
    {"user": _ANY, "query": _ANY, "time": _TIME, "rank": r"\d*", "click": _URL},  # AOL
    {"query_id": r"\d+", "query": _ANY, "document": r"D\d+", "click": _URL},  # ORCAS
    {"query": _ANY, "count": _COUNT},
    {"count": _COUNT, "query": _ANY},
)

# Lines that a pattern reads, by the roles of its groups. A server logs one search on each shard, and `query_id`, here
# the second, makes those one.
PLAIN_LIST = r"(?P<query>.*)"
LINE_FORMS = {
    "an access log": (  # Common or combined format, perhaps after a virtual host.
        r'^(?:\S+ )?(?P<host>\S+) \S+ (?P<login>\S+) \[(?P<time>[^\]]+)\] "(?:\S+ )?(?P<url>\S*?)(?: [^"]*)?" '
        r'(?P<status>\d{3}) \S+(?: "[^"]*" "(?P<agent>[^"]*)")?'
    ),
    "the output of uniq -c": r"^(?P<count> +\d+|\d{7,}) (?P<query>.*)",
    "numbered queries": r"^\d+:(?:\d:)?(?P<query>.*)",  # TREC's topics.
}
SERVER_LOGS = {  # These also hold many lines of other kinds.
    "Solr's log": r"path=\S+ params=\{(?:.*(?P<action>isShard=true)|(?P<url>.*)\}[^}]* hits=)",
    "Elasticsearch's slow log": r"^\[(?P<query_id>[^,.\]]+).*(?:slowlog|i\.s\.s)\.\w.*? source\[(?P<body>.*)",
}
REQUEST = r"\b(?:GET|HEAD) \"?(?P<url>(?:/|https?:)[^\s\"]*)"  # In any other log of a web server.

# Rows of a table of counts that are not queries. "Total" is also a name, so it must have the largest count too.
TOTALS = (
    r"^((Grand )?[Tt]otals?:?|TOTAL|Gesamt|Summe|Totale|Totaal|Итого|合計"
    r"|(Internal|Site) Search .*|.* \((eVar|evar|prop|[vc])\d+\))$"  # Adobe gives the total the dimension's name.
)
REMAINDERS = (
    r"^(Others?|Andere|Sonstige|Autres|Otros|Altri|Outros|Overige|Inne|Другие|その他|Unspecified|Keyword not defined"
    r"|Total: .*|\d\d?/\d\d?/\d{2,4})$"
)
PLACEHOLDERS = (
    "(not set)",
    "(not provided)",
    "(other)",
    "(none)",
    "(Low Traffic)",
    "::unspecified::",
    "<empty search>",
    "\\N",
    "NULL",
)
