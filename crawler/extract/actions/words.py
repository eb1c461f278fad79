"""The words of controls in many languages. A hyphen joins a phrase, and accents are ignored."""
# ruff: noqa: RUF001

LOG_OUT = """
log-out log-off sign-out sign-off end-session deauthenticate deauth unlogin
abmelden abmeldung ausloggen uitloggen afmelden log-uit meld-af logga-ut logg-ut log-ud log-af
útskrá skrá-út kirjaudu-ulos uloskirjautuminen logi-välja atsijungti izrakstīties atteikties
déconnexion déconnecter déconnectez-vous fermer-session cerrar-sesión desconectar desconectarse
desconexión salir finalizar-sesión sair terminar-sessão encerrar-sessão tanca-sessió tancar-sessió
surt esci disconnetti disconnettiti disconnessione deconectare deconectează-te ieșire saioa-itxi
amaitu-saioa wyloguj wylogowanie odhlásit odhlášení odhlásiť odhlásenie odjava odjavi kijelentkezés
kilépés çıkış çıkış-yap oturumu-kapat çıxış chiqish keluar log-keluar đăng-xuất thoát mag-logout
ondoka toka allgofnodi logáil-amach elsaluti dilni teken-uit
выйти выход вийти вихід выйсці изход одјава шығу vyhod vykhod vyjti αποσύνδεση έξοδος
გასვლა ելք התנתק התנתקות יציאה تسجيل-الخروج تسجيل-خروج خروج لاگ-آؤٹ
लॉग-आउट लॉगआउट साइन-आउट লগ-আউট প্রস্থান வெளியேறு లాగ్-అవుట్ ውጣ ออกจากระบบ
退出 退出登录 登出 注销 註銷 ログアウト サインアウト ログオフ 로그아웃
"""

# These change something wherever they stand alone.
VERBS = """
delete remove destroy erase purge wipe trash untrash discard undelete expunge move-trash
unsubscribe opt-out approve unapprove disapprove reject decline deny accept publish
unpublish unarchive unban unblock suspend unsuspend vote upvote downvote unvote follow unfollow
unlike dislike unfriend unstar unwatch unpin unlock unflag unmute unhide unlink unassign reset
toggle enable disable activate deactivate reactivate revoke revert rollback undo restore reopen
resend regenerate restart reboot shutdown terminate uninstall disconnect dismiss withdraw
impersonate demote snooze rsvp enroll unenroll redeem retweet repost
truncate prune invalidate redeploy requeue reindex rerun resync reprocess recalculate reassign
power-off power-on turn-off turn-on shut-down log-in-as sign-in-as build-now
mark-read mark-unread mark-done mark-complete mark-completed mark-spam mark-paid mark-seen
mark-resolved mark-solved mark-shipped make-admin make-default set-default make-primary buy-now
add-to-cart add-to-basket add-to-bag add-to-wishlist add-to-favorites add-to-favourites
add-to-compare add-to-watchlist add-friend cart-add basket-add wishlist-add empty-cart clear-cart
cart-clear cart-empty clear-cache flush-cache cache-clear clear-history clear-log clear-logs
close-account leave-group leave-team switch-user place-order run-now send-now pay-now

löschen lösche entfernen papierkorb verwerfen abbestellen austragen kündigen stornieren
genehmigen freigeben freischalten ablehnen annehmen akzeptieren veröffentlichen archivieren sperren
entsperren blockieren abstimmen entfolgen zurücksetzen umschalten aktivieren deaktivieren
widerrufen wiederherstellen leeren gelesen-markieren in-den-warenkorb gefällt-mir
verwijderen verwijder uitschrijven opzeggen goedkeuren afkeuren afwijzen publiceren
archiveren blokkeren volgen ontvolgen resetten inschakelen uitschakelen in-winkelwagen
toevoegen-winkelwagen markeren-gelezen markeer-gelezen skrap
radera ta-bort avregistrera avprenumerera godkänn avvisa publicera arkivera blockera rösta följ
återställ lägg-i-varukorg slet slett fjern afmeld avmeld godkend godkjenn afvis avvis udgiv
publiser nulstil tilbakestill læg-i-kurv legg-i-handlekurv eyða fjarlægja
poista peru-tilaus peruuta-tilaus hyväksy hylkää julkaise arkistoi äänestä seuraa nollaa
lisää-ostoskoriin kustuta eemalda dzēst izdzēst noņemt ištrinti trinti pašalinti šalinti

supprimer supprime supprimez effacer retirer enlever détruire corbeille désabonner désinscrire
désinscription désabonnement résilier approuver valider rejeter refuser accepter publier
dépublier archiver bannir bloquer débloquer voter suivre réinitialiser basculer activer désactiver
révoquer restaurer vider ajouter-au-panier marquer-lu j-aime
eliminar elimina borrar borra suprimir quitar destruir papelera darse-de-baja dar-de-baja
desuscribirse aprobar rechazar aceptar publicar despublicar archivar banear bloquear
desbloquear votar seguir dejar-de-seguir restablecer reiniciar alternar activar desactivar revocar
restaurar vaciar anular añadir-al-carrito agregar-al-carrito añadir-a-la-cesta marcar-leído me-gusta
excluir apagar remover deletar descadastrar aprovar rejeitar recusar aceitar arquivar banir curtir
redefinir ativar desativar adicionar-ao-carrinho marcar-lido marcar-lida
esborra esborrar suprimeix ezabatu kendu
eliminare cancella cancellare rimuovi rimuovere disiscriviti approva rifiuta accetta
archivia blocca sblocca vota segui reimposta ripristina attiva disattiva svuota
aggiungi-al-carrello segna-letto mi-piace
șterge ștergere ștergeți elimină dezabonare aprobă respinge arhivează blochează votează resetează
adaugă-în-coș

usuń usun usuwanie skasuj kasuj wypisz zatwierdź odrzuć opublikuj archiwizuj zarchiwizuj zablokuj
zbanuj głosuj zagłosuj obserwuj resetuj zresetuj przełącz wyłącz włącz dodaj-do-koszyka
oznacz-przeczytane smazat vymazat odstranit odebrat schválit zamítnout publikovat zveřejnit
archivovat zablokovat hlasovat sledovat přidat-do-košíku zmazať vymazať odstrániť
izbriši obriši briši ukloni odstrani törlés töröl törölje eltávolítás eltávolít leiratkozás
jóváhagyás elutasítás közzététel archiválás kosárba
удалить удали стереть убрать очистить отписаться одобрить утвердить отклонить принять
опубликовать архивировать в-архив забанить заблокировать разблокировать голосовать проголосовать
сбросить переключить включить выключить отключить восстановить в-корзину добавить-в-корзину
отметить-прочитанное отметить-прочитанным нравится udalit udalyt
видалити вилучити прибрати відписатися схвалити відхилити опублікувати заблокувати
скинути додати-в-кошик до-кошика выдаліць изтрий изтриване премахни обриши избриши уклони жою устгах
διαγραφή διάγραψε αφαίρεση κατάργηση απεγγραφή έγκριση απόρριψη επαναφορά προσθήκη-στο-καλάθι

sil kaldır abonelikten-çık onayla reddet yayınla yayımla arşivle engelle yasakla oy-ver takip-et
beğen sıfırla etkinleştir sepete-ekle okundu-işaretle o-chirish fshi fshij წაშლა ջնջել հեռացնել
hapus hapuskan padam buang berhenti-berlangganan setujui tolak terbitkan arsipkan blokir ikuti
atur-ulang tambah-ke-keranjang xóa xoá gỡ-bỏ hủy-đăng-ký phê-duyệt duyệt từ-chối theo-dõi đặt-lại
thêm-vào-giỏ thêm-vào-giỏ-hàng burahin tanggalin alisin futa ondoa dileu scrios ħassar forigi susa
מחק מחיקה מחקי למחוק הסר הסרה אשר דחה חסום הוסף-לסל
حذف احذف إزالة أزل مسح امسح إلغاء-الاشتراك موافقة رفض حظر تصويت إعادة-تعيين أضف-إلى-السلة
پاک-کردن لغو-اشتراک تایید ہٹائیں مٹائیں
हटाएं हटाएँ हटाये हटायें हटाओ मिटाएं मिटाएँ डिलीट हटवा मेटाउनुहोस् মুছুন মুছে-ফেলুন ডিলিট
நீக்கு அழி తొలగించు ಅಳಿಸಿ ഇല്ലാതാക്കുക કાઢી-નાખો ਮਿਟਾਓ මකන්න ሰርዝ ဖျက် លុប ລຶບ
ลบ นำออก ยกเลิกการสมัคร อนุมัติ รีเซ็ต เพิ่มลงตะกร้า
删除 刪除 移除 清空 清除 销毁 退订 退訂 取消订阅 取消訂閱 取消关注 取消關注 批准 核准 驳回 拒绝 拒絕
封禁 封鎖 拉黑 投票 点赞 按讚 重置 重設 切换 启用 啟用 禁用 停用 撤销 下架 加入购物车 加入購物車
标记为已读 标为已读 標記為已讀 shanchu
削除 消去 ゴミ箱 退会 解約 登録解除 購読解除
配信停止 承認 却下 フォロー フォロー解除 いいね リセット
有効化 無効化 切り替え カートに入れる カートに追加 既読にする 公開する
삭제 삭제하기 제거 지우기 탈퇴 구독-취소 구독-해지 승인 거절 차단 투표 팔로우 언팔로우 좋아요 초기화
활성화 비활성화 장바구니-담기 읽음-표시
🗑 ⏻ 🚮
"""

# As anchors, these often lead to a form or back from one.
FORM_VERBS = """
subscribe abonnieren abonner suscribirse подписаться підписатися
cancel abort exit quit
abbrechen annuleren annuleer avbryt annuller peruuta tühista atcelt atšaukti annuler
cancelar cancel-la annulla anulează anulare anuluj zrušit otkaži prekliči mégse lemondás отменить
отмена скасувати откажи ακύρωση iptal iptal-et batal batalkan hủy ghairi בטל ביטול إلغاء لغو
रद्द-करें বাতিল ยกเลิก 取消 キャンセル 取り消し 取り消す 취소
"""

# These also name pages, so they count only if they are applied to some one thing.
NOUNS = """
archive ban block flag star like favorite favourite fav fave bookmark pin lock hide mute watch spam
add clear close resolve complete done finish confirm verify join leave kick claim assign duplicate
clone merge move move-up move-down bump start stop pause resume run execute retry send sync
pay buy ship drop kill del rm bin mark set unset increment decrement increase decrease empty flush
folgen refund promote void rotate renew rebuild deploy trigger capture
schließen bestätigen erledigt merken fermer confirmer cerrar confirmar fechar chiudi conferma
pubblica publică закрыть подтвердить скрыть δημοσίευση نشر أرشفة متابعة פרסם xuất-bản
发布 發佈 發布 归档 封存 关注 關注 收藏 订阅
訂閱 屏蔽 置顶 关闭 确认 公開 アーカイブ ブロック 게시 보관
x × ✕ ✖ ✗ ✘ ❌ ⊗ ⛔ 🚫 ✓ ✔ ✅ 👍 👎 ♥ ❤ ♡ ★ ☆ ⭐ ▲ ▼ ⬆ ⬇ ➕ ➖
"""

# Words that add nothing to a control
FILLERS = """
the this that these it my me your our us all as to from of for in into now do here yes selected
permanently forever really ajax btn confirm
der die das den dem diesen diese dieses mein meine meinen alle alles als aus vom jetzt endgültig
het dit deze mijn aan le la les l ce cet cette mon ma mes se s au du de des tout tous comme
el los las este esta mi al todo todos como o os meu minha ao da il lo questo questa mio tutto come
się jako ten wszystko do все всё этот эту это мой как из bu tümünü olarak ini semua ke này tất cả
את هذا الكل करें کردن کریں
"""

# ... and words that make it the title of an article
TITLE_WORDS = """
a an how why what when can cannot without vs and or with using guide tutorial
ein eine einen eines einem wie warum und een hoe un une comment-faire pourquoi et una uno cómo
um uma jak kak bir nasıl cara cách
"""

# What a control acts on, when it says so
OBJECTS = """
item entry record row post comment reply message mail thread topic page article file attachment
image photo picture avatar user member account profile session cart basket order product task todo
note event project group team list tag category link key token subscription booking
reservation invoice payment address contact friend notification draft data cache history status id
customer client ticket job invite invitation request review device membership password settings
answer reminder entries
konto benutzer eintrag beitrag artikel kommentar datei nachricht bestellung profil abo
compte utilisateur élément commentaire fichier commande abonnement cuenta usuario elemento
comentario archivo pedido suscripción conta utente ordine commento
аккаунт запись пользователя комментарий файл заказ товар подписку
账户 账号 帳號 用户 项目 评论 订单 文章 アカウント
ユーザー 項目 投稿 コメント 注文 계정 항목 댓글 주문
"""

# Folders whose pages are named after their subjects
ARTICLE_FOLDERS = """
docs doc documentation manual manuals handbook reference ref guide guides tutorial tutorials howto
how-to howtos help support faq faqs kb knowledge-base learn lessons library man wiki blog blogs
news article articles stories tips questions glossary dictionary commands
runbooks playbooks troubleshooting getting-started
hilfe anleitung anleitungen dokumentation doku handbuch ratgeber artikel wissen hulp handleiding
artikelen hjälp hjælp hjelp ohje ohjeet aide tutoriel tutoriels actualités ayuda guía guías
documentación tutoriales artículos noticias ajuda guia artigos documentação aiuto guida guide
articoli documentazione pomoc poradnik poradniki dokumentacja artykuły nápověda návody články súgó
yardım rehber belgeler bantuan panduan hướng-dẫn trợ-giúp помощь справка статьи документация
инструкции довідка статті βοήθεια עזרה مساعدة مقالات راهنما सहायता
帮助 文档 教程 指南 說明 文件 ヘルプ ドキュメント ガイド 記事 도움말 문서 가이드
"""
# Below these, `news` and `articles` are things to manage
ADMIN_FOLDERS = "admin administrator wp-admin backend backoffice dashboard manage cms panel"
MANUAL_FOLDERS = "docs doc documentation manual handbook reference guide guides tutorials"
TAG_FOLDERS = "tag tags tagged category categories label labels keyword keywords search author"

# What one may read about a thing. English plurals and nouns in -tion and the like need no entry.
VIEWS = """
edit view show read more detail info about open preview print download export raw source diff blame
log tree blob commit compare version index home overview summary full continue next previous prev
new create form discuss talk activity feed rss atom pdf csv json embed share map gallery video
thumbnail large small original zoom play listen get display visit go see learn website permalink
report chart graph dashboard timeline calendar schedule agenda board roadmap backlog changelog
readme help faq spec price stock inventory receipt transcript abstract text content body bio cv
story chapter recipe people staff author owner parent children related similar media search quote
usage health config admin manage audit analysis performance progress result score quiz menu
follow-up follow-us line-up budget console code output trace roster contract
syllabus cast trailer wiki forum blog news doc issue question answer node case api cli sql git
bearbeiten ansehen anzeigen lesen weiterlesen mehr weiter öffnen kommentare beiträge bewertungen
bilder verlauf übersicht drucken herunterladen bewerken bekijken bekijk lees meer verder reacties
redigera rediger visa vis läs les læs mer mere kommentarer muokkaa näytä lue lisää kommentit tiedot
modifier éditer voir afficher lire suite plus savoir aperçu fiche télécharger imprimer historique
editar ver leer ler más mais mostrar detalle abrir descargar perfil historial
modifica visualizza vedi leggi dettagli commenti scheda profilo editează vezi citește detalii
edytuj edycja zobacz pokaż czytaj więcej szczegóły komentarze upravit zobrazit číst více komentáře
uredi szerkesztés megtekintés részletek tovább hozzászólások düzenle görüntüle detay devamı oku
yorumlar ubah sunting lihat baca selengkapnya komentar sửa xem chi-tiết bình-luận hariri soma
редактировать изменить просмотр смотреть читать подробнее далее открыть комментарии профиль отзывы
скачать редагувати переглянути читати детальніше докладніше коментарі επεξεργασία προβολή
περισσότερα σχόλια ערוך עריכה הצג עוד פרטים תגובות تعديل عرض المزيد تفاصيل التعليقات ویرایش مشاهده
ادامه संपादित देखें पढ़ें แก้ไข ดู อ่านต่อ รายละเอียด
编辑 編輯 查看 详情 詳情 详细 更多 阅读 阅读全文
阅读更多 閱讀更多 评论 評論 下载 編集 表示 詳細 詳細を見る
続きを読む もっと見る 수정 편집 보기 상세 상세보기 자세히 더보기
"""
